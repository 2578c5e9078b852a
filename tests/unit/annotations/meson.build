annotations_parts = []
foreach name : ['regions/fold', 'core/lockfree_maps', 'core/private', 'core/sys']
  annotations_parts += files('../../../shim' / name + '.c')
endforeach

test('annotations',
     executable('test-annotations', 'test_growth.c', 'test_names.c', 'test_tables.c',
                'test_window.c', annotations_parts, include_directories: shim_include,
                dependencies: [criterion, collector, threads]),
     suite: 'unit')
