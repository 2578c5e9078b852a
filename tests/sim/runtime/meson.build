# A stand-in for NVIDIA's runtime. It has a folder of its own, so that a program which is given
# the simulated driver by LD_LIBRARY_PATH still finds the real runtime.
stand_in_runtime = shared_library(
  'cudart', 'copy.c', 'device.c', 'driver.c', 'errors.c', 'graph.c', 'kernels.c', 'launch.c',
  'memory.c', 'stream.c', 'unsupported.c',
  kwargs: stand_in_options, dependencies: [threads, dl])
