command_sources += files(
  'quantity.c', 'side.c', 'stats.c',
  'baseline/baseline.c', 'baseline/changes.c', 'baseline/labelling.c',
  'baseline/mismatches.c', 'baseline/pairing.c',
  'baseline/screening.c', 'baseline/suite.c', 'baseline/tenants.c', 'baseline/timing.c',
  'baseline/watched.c',
  'diff/diff.c', 'diff/sites.c', 'diff/write.c',
  'rules/budget.c', 'rules/metric.c', 'rules/names.c', 'rules/pattern.c', 'rules/reading.c',
  'rules/rule.c', 'rules/selection.c', 'rules/starter.c',
  'verdict/junit.c', 'verdict/render.c', 'verdict/verdict.c',
)
