command_sources += files('batch.c', 'fates.c', 'service.c')
