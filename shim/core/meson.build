shim_sources += files(
  'clock.c', 'hash_table.c', 'line.c', 'lockfree_maps.c', 'missed.c', 'names.c', 'private.c',
  'procfs.c', 'record_file.c', 'recorder.c', 'settings.c', 'sources.c', 'symbols.c', 'sys.c',
  'thread.c', 'warn.c', 'window.c', 'folders.c', 'looks.c',
)
