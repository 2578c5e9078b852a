command_sources += files('crowding.c', 'screening.c', 'tenants.c', 'timing.c')
