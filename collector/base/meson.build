report_sources += files(
  'arguments.c', 'executable.c', 'hash.c', 'launchers.c', 'list.c', 'lock_line.c', 'mappable.c',
  'numbers.c', 'path.c', 'path_probe.c', 'peek.c', 'pool.c', 'region_roles.c', 'secrets.c',
  'starter.c', 'stat_line.c', 'text.c', 'unfollowed.c',
  'python/authors.c', 'python/frames.c', 'python/layout.c', 'python/line_table.c', 'python/view.c',
  'waits/evidence.c', 'waits/waiter.c',
)
