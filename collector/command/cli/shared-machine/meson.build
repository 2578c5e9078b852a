# The files of docs/shared-machine.md. Only the unit goes where systemd looks, since the others
# would take effect by being there.
root = meson.get_external_property('portable', false) ? '/opt' : ''
paths = {
  'COMMAND': root + (get_option('prefix') / get_option('bindir') / 'gpuprof'),
  'LIBRARY': root + (get_option('prefix') / library_folder / 'libgpuprof.so'),
}
recipe_folder = share_folder / 'gpuprof/shared-machine'

configure_file(input: 'gpuprof-watch.service.in', output: 'gpuprof-watch.service',
               configuration: paths, install_dir: 'lib/systemd/system')
configure_file(input: 'profile.sh.in', output: 'profile.sh', configuration: paths,
               install_dir: recipe_folder)
install_data('sysusers.conf', 'tmpfiles.conf', install_dir: recipe_folder)
