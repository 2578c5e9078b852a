test('jobs',
     executable('test-jobs', 'test_secrets.c', 'test_launchers.c', 'test_ranks.c', 'test_folding.c',
                'test_guard.c', 'test_stack_readings.c',
                dependencies: [criterion, collector]),
     suite: 'unit')
