command_sources += files(
  'baseline.c', 'changes.c', 'labelling.c', 'mismatches.c', 'pairing.c', 'watched.c',
)
subdir('counts')
subdir('times')
