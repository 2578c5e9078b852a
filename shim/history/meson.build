shim_sources += files('anchor.c', 'curve.c', 'gauge.c', 'locked.c', 'source.c', 'spans.c')
