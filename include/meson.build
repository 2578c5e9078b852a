install_subdir('gpuprof', install_dir: header_folder)
if wheel
  subdir_done()
endif

# Every path in gpuprof.pc starts from the file's own folder, so an installation can be moved.
pkgconfig_folder = get_option('libdir') / 'pkgconfig'
to_prefix = '${pcfiledir}'
foreach part : pkgconfig_folder.split('/')
  to_prefix += '/..'
endforeach
configure_file(input: 'gpuprof.pc.in', output: 'gpuprof.pc', install_dir: pkgconfig_folder,
               configuration: {
                 'prefix': pkgconfig_folder.startswith('/') ? get_option('prefix') : to_prefix,
                 'includedir': '${prefix}' / get_option('includedir'),
                 'libdir': '${prefix}' / get_option('libdir'),
                 'datadir': '${prefix}' / get_option('datadir'),
                 'version': meson.project_version(),
               })
