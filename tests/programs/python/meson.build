executable('embedder', 'embedder.c', dependencies: dl)
shared_module('extension', 'extension.c', include_directories: project_include,
              dependencies: sim_driver)
shared_module('stall', 'stall.c', dependencies: dl)
