report_sources += files(
  'kernels/generated.c', 'kernels/kernels.c', 'kernels/operation.c', 'kernels/pytorch.c',
  'kernels/skim.c',
  'kernels/templates.c', 'kernels/terms.c', 'kernels/title.c', 'kernels/unique.c',
  'kernels/words.c',
  'activity.c', 'demangle.c', 'display.c', 'gpus.c', 'labels.c', 'name_sums.c', 'python.c',
  'symbol.c', 'units.c', 'commands.c', 'helpers.c', 'jobs.c', 'shortage.c', 'waits.c',
  'collectives.c', 'frameworks.c', 'ranks.c',
)
