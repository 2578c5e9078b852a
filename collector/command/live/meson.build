command_sources += files('holders.c', 'live_record.c', 'sampled_process.c', 'sampler.c')
