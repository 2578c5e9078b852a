report_sources += files('advice.c', 'copies.c', 'idle.c', 'launches.c', 'locks.c', 'memory.c',
                        'stalls.c')
