command_sources += files(
  'exposition.c', 'families.c', 'gpus.c', 'groups.c', 'labels.c', 'lives.c', 'marks.c', 'metrics.c',
  'party.c', 'places.c', 'saved.c', 'sharing.c', 'shelf.c', 'subjects.c', 'tally.c', 'tally_file.c',
  'waits.c', 'work.c',
)
