sharing_parts = []
foreach name : ['classify', 'infer', 'ledger', 'trial']
  sharing_parts += files('../../../shim/sharing/infer' / name + '.c')
endforeach

test('sharing',
     executable('test-sharing', 'script.c', 'test_blame.c', 'test_classify.c', 'test_division.c', 'test_infer.c',
                'test_properties.c', 'test_schedules.c', 'test_search.c', sharing_parts,
                include_directories: shim_include, dependencies: [criterion, collector]),
     suite: 'unit', timeout: 600)
