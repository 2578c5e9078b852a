command_sources += files('survey.c')
