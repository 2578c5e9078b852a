test('cuda',
     executable('test-cuda', 'made_record.c', 'test_activity.c', 'test_demangle.c', 'test_peaks.c',
                'test_graph_rows.c', 'test_slots.c', 'test_table.c', 'test_visible.c',
                files('../../../shim/cuda/launch/slots.c',
                      '../../../shim/core/hash_table.c', '../../../shim/core/private.c',
                      '../../../shim/core/sys.c', '../../../shim/cuda/driver/visible.c'),
                include_directories: shim_include,
                dependencies: [criterion, collector, cuda_headers, threads]),
     suite: 'unit')
