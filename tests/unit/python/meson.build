test('python',
     executable('test-python', 'made_python.c', 'test_authors.c', 'test_counts.c', 'test_frames.c',
                'test_line_tables.c', 'test_pauses.c', 'test_texts.c', '../cuda/made_record.c',
                dependencies: [criterion, collector]),
     suite: 'unit')
