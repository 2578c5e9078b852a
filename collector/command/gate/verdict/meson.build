command_sources += files('blame.c', 'culprits.c', 'github.c', 'junit.c', 'render.c',
                         'repository.c', 'verdict.c')
