command_sources += files('junit.c', 'render.c', 'verdict.c')
