test('usage',
     executable('test-usage', 'test_sweep.c', 'test_calendar.c', 'test_query.c',
                dependencies: [criterion, collector]),
     suite: 'unit')
