command_sources += files('files.c', 'printf.c', 'save.c', 'say.c')
