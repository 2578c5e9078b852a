command_sources += files('diff.c', 'write.c')
