command_sources += files('gpu_users.c', 'host.c', 'lock_search.c', 'nvml.c', 'procfs.c')
