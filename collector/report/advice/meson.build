report_sources += files('advice.c', 'copies.c', 'growth.c', 'idle.c', 'launches.c', 'locks.c',
                        'memory.c', 'places.c', 'shortage.c', 'stalls.c')
