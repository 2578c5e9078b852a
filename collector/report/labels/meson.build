report_sources += files(
  'activity.c', 'demangle.c', 'display.c', 'gpus.c', 'labels.c', 'name_sums.c', 'python.c', 'symbol.c', 'units.c',
  'collectives.c', 'ranks.c',
)
