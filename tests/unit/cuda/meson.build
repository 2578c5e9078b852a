test('cuda',
     executable('test-cuda', 'made_record.c', 'test_activity.c', 'test_demangle.c', 'test_peaks.c',
                'test_graph_rows.c', 'test_kernel_labels.c',
                'test_slots.c', 'test_table.c', 'test_trend.c', 'test_visible.c',
                files('../../../shim/cuda/timeline/trend.c',
                      '../../../shim/cuda/launch/slots.c',
                      '../../../shim/core/hash_table.c', '../../../shim/core/private.c',
                      '../../../shim/core/sys.c', '../../../shim/cuda/driver/visible.c'),
                include_directories: shim_include,
                dependencies: [criterion, collector, cuda_headers, threads]),
     suite: 'unit')

timing_parts = files('../../../shim/cuda/timing/plan.c')
foreach name : ['alignment', 'lane', 'lane_marks', 'lane_waits', 'shares']
  timing_parts += files('../../../shim/cuda/timeline' / name + '.c')
endforeach

# Of each schedule. The slow builds look for other faults than bias.
runs = meson.is_cross_build() or get_option('b_sanitize') != 'none' ? 10 : 60

test('device-time',
     executable('test-device-time', 'test_claims.c', 'test_estimate.c', 'test_plan.c',
                'test_schedules.c', 'virtual_run.c', timing_parts, include_directories: shim_include,
                c_args: '-DRUNS=@0@'.format(runs), dependencies: [criterion, collector, m]),
     suite: 'unit')
