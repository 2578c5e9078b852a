shim_sources += files(
  'abi_check.c', 'account.c', 'arrays.c', 'blocks.c', 'call.c', 'captures.c', 'contents.c', 'contexts.c',
  'copies.c', 'devices.c', 'dlsym.c', 'driver.c', 'execs.c', 'hooks.c', 'kernels.c', 'launch.c',
  'lookup.c', 'memory.c', 'nodes.c', 'pass.c', 'physical.c', 'queues.c', 'replay.c', 'slots.c', 'source.c',
  'stride.c', 'table.c', 'tallies.c', 'teardown.c', 'timers.c', 'vram.c', 'waits.c')
