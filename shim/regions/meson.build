shim_sources += files(
  'counters.c', 'crowd.c', 'fold.c', 'growth.c', 'label.c', 'lending.c', 'memory.c', 'ranges.c',
  'sampler.c', 'snapshot.c', 'source.c', 'tests.c', 'tree.c', 'visits.c', 'work.c',
)
