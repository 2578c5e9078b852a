command_sources += files(
  'demangler.c', 'fields.c', 'folded.c', 'gather.c', 'inputs.c', 'load.c', 'neighbours.c', 'planted.c', 'renumber.c', 'saved_names.c',
  'schema.c', 'text_file.c',
)
