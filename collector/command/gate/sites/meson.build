command_sources += files('align.c', 'matching.c', 'sites.c', 'source.c', 'spots.c')
