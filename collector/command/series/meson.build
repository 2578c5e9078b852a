command_sources += files(
  'account.c', 'feeder.c', 'fifos.c', 'folder.c', 'interrupt.c', 'progress.c', 'replay.c',
  'reset.c', 'series.c', 'tape.c',
)
