command_sources += files('names.c')
