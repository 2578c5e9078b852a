command_sources += files(
  'clock.c', 'errand.c', 'files.c', 'folders.c', 'guard.c', 'printf.c', 'save.c', 'say.c', 'terminal.c',
)
