shim_sources += files('autograd.c', 'gate.c', 'interpreter.c', 'lines.c', 'source.c', 'whereabouts.c', 'witness.c')
