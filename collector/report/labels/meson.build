report_sources += files('demangle.c', 'display.c', 'labels.c', 'name_sums.c', 'symbol.c', 'units.c')
