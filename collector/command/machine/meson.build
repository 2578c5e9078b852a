command_sources += files('census.c', 'gpu_states.c', 'gpu_users.c', 'host.c', 'lock_search.c', 'nvml.c', 'procfs.c')
