command_sources += files(
  'census_notes.c', 'holders.c', 'keepers.c', 'live_record.c', 'memory_watch.c',
  'sampled_process.c', 'sampler.c',
  'python/agreement.c', 'python/hung.c', 'python/outside.c', 'python/pauses.c', 'python/target.c',
)
