report_sources += files(
  'activity.c', 'advice.c', 'cuda.c', 'cuda_calls.c', 'cuda_memory.c', 'duration.c', 'locks.c',
  'history.c', 'memory_spans.c', 'ops.c', 'processes.c',
  'processes_shapes.c', 'profile.c', 'python.c', 'regions.c', 'regions_shapes.c', 'runs.c', 'shape.c',
  'shape_merge.c', 'sharing.c', 'steps.c', 'trace.c',
)
