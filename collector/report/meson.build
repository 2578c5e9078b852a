report_sources += files('finish.c', 'self_report.c')
foreach folder : ['profile', 'labels', 'merge', 'advice', 'json', 'text']
  subdir(folder)
endforeach
