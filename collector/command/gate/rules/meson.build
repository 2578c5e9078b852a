command_sources += files(
  'budget.c', 'metric.c', 'pattern.c', 'reading.c', 'rule.c', 'selection.c', 'starter.c',
)
