workload_library = static_library('workload', 'script.c', 'gpu.c', 'memory.c', 'host.c',
                                  c_args: '-Wno-unused-parameter', include_directories: sim_include,
                                  dependencies: cuda_headers)
executable('workload', 'linked.c', link_with: workload_library, dependencies: sim_driver)
executable('workload-dlopen', 'loaded.c', link_with: workload_library,
           dependencies: [cuda_headers, threads, dl])
