shim_sources += files('cfi.c', 'stacks.c', 'unwind.c')
