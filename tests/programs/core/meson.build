executable('print-schema', 'print_schema.c', dependencies: collector)
executable('print-options', 'print_options.c', include_directories: project_include)
