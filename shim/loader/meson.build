shim_sources += files(
  'arrivals.c', 'bindings.c', 'bypass.c', 'dlsym.c', 'mend.c', 'python_waits.c', 'rivals.c',
  'scope.c', 'segments.c',
)
