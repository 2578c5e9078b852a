command_sources += files(
  'family.c', 'gather.c', 'lock_names.c', 'party.c', 'piece.c', 'placing.c', 'stretches.c',
  'waiting.c',
  'calendar.c', 'gpus.c', 'locks.c', 'query.c', 'sweep.c',
  'data.c', 'html.c', 'sentences.c', 'tables.c', 'text.c',
)
