command_sources += files(
  'coverage.c', 'crowding.c', 'decision.c', 'idle.c', 'screening.c', 'tenants.c', 'timing.c',
)
