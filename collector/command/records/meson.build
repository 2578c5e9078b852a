command_sources += files('record_file.c', 'run_ids.c')
