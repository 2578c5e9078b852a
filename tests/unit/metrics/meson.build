test('metrics',
     executable('test-metrics', 'test_tally.c', 'test_waits.c', 'test_text.c',
                dependencies: [criterion, collector]),
     suite: 'unit')
