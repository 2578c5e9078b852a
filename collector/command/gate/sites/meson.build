command_sources += files('sites.c')
