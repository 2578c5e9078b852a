command_sources += files(
  'baseline.c', 'changes.c', 'labelling.c', 'mismatches.c', 'watched.c',
)
subdir('counts')
subdir('matching')
subdir('times')
