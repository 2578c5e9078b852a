collector_include = [project_include, include_directories('.')]

# base/ and report/ are also inside libgpuprof.so: libc alone, and safe in a signal handler.
report_sources = []
subdir('base')
subdir('report')
report_library = static_library('report', report_sources, include_directories: collector_include,
                                gnu_symbol_visibility: 'hidden', pic: true)

if has_command
  subdir('command')
  # The manual gives the command's place in a build folder as collector/cli/gpuprof.
  run_command('sh', '-c', 'mkdir -p "$0" && ln -sf ../command/cli/gpuprof "$0"',
              meson.current_build_dir() / 'cli', check: true)
endif
