core_parts = []
foreach name : ['clock', 'line', 'missed', 'names', 'private', 'procfs', 'record_file', 'recorder',
                'settings', 'symbols', 'sys', 'warn', 'folders', 'looks']
  core_parts += files('../../../shim/core' / name + '.c')
endforeach

test('core',
     executable('test-core', 'test_base.c', 'test_clock.c', 'test_duration.c', 'test_options.c',
                'test_recorder.c', 'test_shapes.c', core_parts, include_directories: shim_include,
                dependencies: [criterion, collector, threads]),
     suite: 'unit')
