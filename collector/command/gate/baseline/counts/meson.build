command_sources += files(
  'align.c', 'aside.c', 'moves.c', 'pinned.c', 'reserved.c', 'suite.c', 'tensors.c', 'totals.c',
)
