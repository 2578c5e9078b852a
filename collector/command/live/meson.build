command_sources += files(
  'holders.c', 'keepers.c', 'live_record.c', 'sampled_process.c', 'sampler.c',
  'python/agreement.c', 'python/hung.c', 'python/outside.c', 'python/pauses.c', 'python/target.c',
)
