command_sources += files(
  'align.c', 'aside.c', 'edges.c', 'fixtures.c', 'moves.c', 'pinned.c', 'reserved.c', 'suite.c',
  'tensors.c', 'totals.c',
)
