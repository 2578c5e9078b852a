command_sources += files('fields.c', 'file.c', 'gather.c', 'inputs.c', 'load.c', 'schema.c')
