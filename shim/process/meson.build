shim_sources += files(
  'deaths.c', 'exec.c', 'exit.c', 'identity.c', 'life.c', 'output.c', 'report.c', 'start.c',
  'ancestors.c',
  'additions.c', 'follow.c', 'inheritance.c', 'spawn.c', 'unseen_children.c',
)
