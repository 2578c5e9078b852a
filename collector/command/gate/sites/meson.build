command_sources += files('align.c', 'checkout.c', 'matching.c', 'sites.c', 'source.c', 'spots.c')
