command_sources += files('database.c', 'read.c', 'refine.c', 'revision.c', 'rows.c')
