report_sources += files(
  'box.c', 'brief.c', 'document.c', 'draw.c', 'fit.c', 'phases.c', 'report.c', 'style.c', 'table.c',
  'sections/activity.c', 'sections/calls.c', 'sections/device_time.c', 'sections/graphs.c',
  'sections/headline.c', 'sections/job.c', 'sections/kernels.c', 'sections/lanes.c',
  'sections/memory.c', 'sections/missed.c', 'sections/processes.c', 'sections/regions.c',
  'sections/sampler.c',
  'sections/gaps.c', 'sections/live_memory.c', 'sections/places.c',
  'sections/python_stacks.c', 'sections/ranks.c', 'sections/runs.c', 'sections/sharing.c',
  'sections/steps.c', 'sections/unfinished.c',
  'sections/usual_step.c', 'sections/holders.c', 'sections/lock_faults.c',
  'sections/out_of_memory.c', 'sections/waits.c',
)
