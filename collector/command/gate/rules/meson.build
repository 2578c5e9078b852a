command_sources += files(
  'budget.c', 'clauses.c', 'device_bounds.c', 'listing.c', 'measure.c', 'metric.c', 'offenders.c',
  'pattern.c', 'reading.c', 'region_bounds.c', 'rule.c', 'selection.c', 'settling.c',
  'site_bounds.c', 'site_pattern.c', 'spelling.c', 'starter.c', 'waiting.c', 'words.c',
)
