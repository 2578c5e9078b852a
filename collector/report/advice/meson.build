report_sources += files('advice.c', 'copies.c', 'launches.c', 'locks.c', 'memory.c')
