report_sources += files(
  'activity.c', 'merge.c', 'record.c', 'region_tree.c', 'trace.c',
  'cuda/calls.c', 'cuda/claims.c', 'cuda/cuda.c', 'cuda/devices.c', 'cuda/estimate.c',
  'cuda/graphs.c', 'cuda/launches.c', 'cuda/peaks.c', 'cuda/stratum.c',
  'processes/finish.c', 'processes/job_names.c', 'processes/lateness.c',
  'processes/processes.c', 'processes/python.c', 'processes/rank_groups.c',
  'processes/rank_places.c', 'processes/ranks.c', 'processes/stack_places.c',
  'regions/crowds.c', 'regions/finish.c', 'regions/name_uses.c', 'regions/regions.c',
  'regions/rename.c', 'regions/steps.c',
  'sharing/blame.c', 'sharing/finish.c', 'sharing/holds.c', 'sharing/open.c', 'sharing/sharing.c',
  'sharing/sightings.c',
  'sites/counts.c', 'sites/during.c', 'sites/finish.c', 'sites/python.c', 'sites/sites.c',
  'sites/symbols.c',
)
