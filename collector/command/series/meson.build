command_sources += files(
  'account.c', 'folder.c', 'interrupt.c', 'progress.c', 'reset.c', 'series.c',
)
