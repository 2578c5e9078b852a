# Nothing here is installed. A program finds the simulated driver by LD_LIBRARY_PATH.
sim_include = include_directories('.')
sim_machine = static_library('machine', 'machine/log.c', 'machine/machine.c', 'machine/vram.c',
                             gnu_symbol_visibility: 'hidden', pic: true)
sim_entries = static_library(
  'entries',
  'driver/array.c', 'driver/block.c', 'driver/call.c', 'driver/capture.c', 'driver/context.c',
  'driver/copy.c', 'driver/device.c', 'driver/errors.c', 'driver/event.c', 'driver/graph.c',
  'driver/graph_exec.c', 'driver/graph_update.c', 'driver/green.c', 'driver/ipc.c',
  'driver/launch.c', 'driver/memory.c', 'driver/memset.c',
  'driver/module.c', 'driver/pool.c', 'driver/resolver.c', 'driver/stream.c', 'driver/table.c',
  'driver/properties.c',
  'driver/transfer.c', 'driver/unsupported.c', 'driver/virtual.c', 'driver/work.c',
  c_args: '-Wno-unused-parameter', dependencies: cuda_headers, gnu_symbol_visibility: 'hidden',
  pic: true)

# -Bsymbolic: the resolvers give the driver's own functions, whatever is preloaded.
sim_link_args = ['-Wl,-Bsymbolic,-z,nodelete']
sim_version_source = files('driver/version.c')
sim_library = shared_library('cuda', sim_version_source, c_args: '-DLIBRARY_VERSION=13000',
                             link_whole: sim_entries, link_with: sim_machine,
                             link_args: sim_link_args, dependencies: threads,
                             gnu_symbol_visibility: 'hidden', soversion: 1)
sim_driver = declare_dependency(link_with: sim_library, include_directories: sim_include,
                                dependencies: [cuda_headers, threads, dl])
if not get_option('tests')
  subdir_done()
endif

sim_gpus = static_library('gpus', 'nvml/gpus.c', link_with: sim_machine,
                          gnu_symbol_visibility: 'hidden', pic: true)
sim_nvml = shared_library('nvidia-ml', 'nvml/devices.c', 'nvml/gauges.c', 'nvml/library.c',
                          'nvml/memory.c', c_args: '-Wno-unused-parameter', link_with: sim_gpus,
                          link_args: sim_link_args, dependencies: threads,
                          gnu_symbol_visibility: 'hidden', soversion: 1)
executable('nvidia-smi', 'smi/main.c', 'smi/query.c', link_with: sim_gpus, dependencies: threads)
subdir('old')
subdir('workload')
subdir('rules')

# The stand-ins have CUDA 13's ABI, whichever headers gpuprof is built on. They are loaded into the
# machine's own programs, which a cross build or a sanitizer's would not suit.
if meson.is_cross_build() or get_option('b_sanitize') != 'none'
  subdir_done()
endif
deps = run_command('sh', '-c', 'echo "${DEPS_DIR:-$0/.deps}"', meson.project_source_root(),
                   check: true).stdout().strip()
foreach folder : [deps / 'cuda13/include', cuda_include]
  stand_in_args = folder == '/usr/include' ? [] : ['-isystem', folder]
  if cc.compiles('#include <cuda_runtime_api.h>\n_Static_assert(CUDART_VERSION / 1000 == 13, "");',
                 args: stand_in_args, name: 'CUDA 13 runtime headers in ' + folder)
    # --default-symver: each symbol's version is the soname, as in NVIDIA's libraries.
    stand_in_options = {
      'c_args': [stand_in_args, '-Wno-unused-parameter'],
      'include_directories': sim_include,
      'link_args': [sim_link_args, '-Wl,--default-symver'],
      'gnu_symbol_visibility': 'hidden',
      'soversion': 13,
    }
    subdir('runtime')
    subdir('blas')
    break
  endif
endforeach
