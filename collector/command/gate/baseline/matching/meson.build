command_sources += files('figures.c', 'graphs.c', 'joining.c', 'kernels.c', 'regions.c',
                         'slower.c')
