command_sources += files('counters.c', 'marks.c', 'names.c')
