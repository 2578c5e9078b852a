command_sources = []
foreach folder : [
  'os',
  'machine',
  'records',
  'live',
  'load',
  'survey',
  'fold',
  'export',
  'metrics',
  'usage',
  'store',
  'watch',
  'gate',
  'job',
  'series',
]
  subdir(folder)
endforeach

command_dependencies = [m, dl, threads, command_libraries, libiberty]
command_library = static_library('command', command_sources, include_directories: collector_include,
                                 c_args: libiberty.found() ? ['-DHAVE_LIBIBERTY'] : [],
                                 dependencies: command_dependencies)
collector = declare_dependency(link_with: [command_library, report_library],
                               include_directories: collector_include,
                               dependencies: command_dependencies)
subdir('cli')
