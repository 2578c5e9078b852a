test('history',
     executable('test-history', 'test_curves.c', 'test_thinning.c',
                files('../../../shim/history/curve.c'), include_directories: shim_include,
                dependencies: [criterion, collector, m]),
     suite: 'unit')
