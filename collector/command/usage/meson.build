command_sources += files('family.c', 'gather.c', 'locks.c', 'party.c', 'piece.c', 'placing.c',
                         'stretches.c', 'sweep.c', 'waiting.c')
