shim_sources += files('levels.c', 'memory.c', 'ring.c', 'source.c')
