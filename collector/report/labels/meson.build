report_sources += files(
  'kernels/kernels.c', 'kernels/unique.c',
  'activity.c', 'demangle.c', 'display.c', 'gpus.c', 'labels.c', 'name_sums.c', 'python.c', 'symbol.c', 'units.c',
  'collectives.c', 'ranks.c',
)
