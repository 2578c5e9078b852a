command_sources += files(
  'escape.c', 'export.c', 'markdown.c', 'markdown_table.c', 'memory_levels.c', 'memory_stack.c',
  'perfetto.c', 'span.c', 'tracks.c',
)
subdir('html')
