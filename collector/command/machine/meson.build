command_sources += files('host.c', 'lock_search.c', 'nvml.c', 'procfs.c')
