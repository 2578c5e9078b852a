command_sources += files('age.c', 'database.c', 'files.c', 'read.c', 'refine.c', 'revision.c',
                         'rows.c', 'write.c')
