command_sources += files('claim.c', 'commands.c', 'mapping.c', 'record_file.c', 'run_ids.c')
