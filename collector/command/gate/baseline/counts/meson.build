command_sources += files('suite.c')
