foreach name : ['copies', 'graphs', 'memory', 'launches', 'waits']
  executable(name, name + '.c', dependencies: sim_driver)
  executable(name + '-per-thread', name + '.c', c_args: '-DCUDA_API_PER_THREAD_DEFAULT_STREAM',
             dependencies: sim_driver)
endforeach
executable('runtime', 'runtime.c', dependencies: sim_driver)
executable('graph-updates', 'graph_updates.c', dependencies: sim_driver)
executable('contexts', 'contexts.c', dependencies: sim_driver)
executable('imports', 'imports.c', include_directories: shim_include, dependencies: sim_driver)
executable('churn', 'churn.c', dependencies: sim_driver)
executable('manners', 'manners.c', dependencies: sim_driver)
executable('timeline', 'timeline.c', dependencies: sim_driver)
executable('queues', 'queues.c', dependencies: sim_driver)
rare_calls = shared_library('rare-calls', 'rare_calls.c', include_directories: shim_include,
                            dependencies: sim_driver)
executable('rare', 'rare.c', link_with: rare_calls, include_directories: shim_include,
           dependencies: sim_driver)
executable('uncounted', 'uncounted.c', link_with: rare_calls, include_directories: shim_include,
           dependencies: sim_driver)
executable('activity', 'activity.c', link_with: rare_calls, include_directories: project_include,
           dependencies: sim_driver)
executable('nvml', 'nvml.c', link_with: sim_nvml, dependencies: sim_driver)

# These stand on hooks.def alone, so they cover what the simulated driver lacks too.
echo_include = [shim_include, include_directories('.')]
shared_library('cuda', 'echo_driver.c', soversion: 'echo', c_args: '-DECHO_NAME="driver"',
               link_args: '-Wl,-Bsymbolic', include_directories: echo_include)
shared_module('echo-interposer', 'echo_driver.c', c_args: '-DECHO_NAME="interposer"',
              link_args: '-Wl,-Bsymbolic', include_directories: echo_include)
executable('echo', 'echo.c', include_directories: echo_include, dependencies: dl)
executable('print-hooks', 'print_hooks.c', include_directories: echo_include)

executable('lookups', 'lookups.c', dependencies: dl)
shared_module('lookups-plugin', 'lookups_plugin.c', dependencies: sim_driver)
