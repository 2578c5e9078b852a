report_sources += files('json.c')
