command_sources += files('mapping.c', 'record_file.c', 'run_ids.c')
