# The driver and the wrappers have the signatures of the real functions, and need few arguments.
overhead_args = ['-Wno-unused-parameter', '-U_FORTIFY_SOURCE']

overhead_stand_ins = [
  shared_library('cuda', 'null_driver.c', 'null_graphs.c', soversion: '1', c_args: overhead_args,
                 link_args: '-Wl,-Bsymbolic', dependencies: cuda_headers),
  shared_library('null_files', 'null_files.c', c_args: overhead_args),
]
if nvtx_search.returncode() == 0
  executable('worker', 'worker.c', 'operations.c', 'shapes.c', 'graphs.c', c_args: overhead_args,
             link_with: overhead_stand_ins, dependencies: [cuda_headers, nvtx_headers, threads])
endif
executable('idle', 'idle.c')
shared_module('empty', 'idle.c')
shared_module('floor', 'floor.c', c_args: overhead_args, dependencies: [cuda_headers, dl])

lttng_ust = dependency('lttng-ust', version: '>= 2.13', method: 'pkg-config', required: false)
if lttng_ust.found()
  shared_module('lttng', 'lttng.c', c_args: overhead_args,
                dependencies: [cuda_headers, dl, lttng_ust])
endif
