command_sources += files(
  'descendants.c', 'folding.c', 'hints.c', 'job.c', 'program.c', 'setup.c', 'signals.c', 'spawn.c',
  'strays.c', 'watch.c',
)

# The command finds the library by this path from itself, so that an installed tree can be moved.
libdir_from_bindir = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
                                 '--relative-to', get_option('prefix') / get_option('bindir'),
                                 get_option('prefix') / get_option('libdir'), check: true)
libdir_from_bindir = wheel ? '../libexec/gpuprof' : libdir_from_bindir.stdout().strip()
configure_file(output: 'layout.h', configuration: {
  'LIBDIR_FROM_BINDIR': '"@0@"'.format(libdir_from_bindir),
})
