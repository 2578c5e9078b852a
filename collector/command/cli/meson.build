cli_sources = files(
  'budget.c', 'check.c', 'compare.c', 'diff.c', 'flags.c', 'judge.c', 'main.c', 'output.c',
  'report.c', 'run.c',
  'doctor/doctor.c', 'doctor/machine.c',
  'top/frame.c', 'top/screen.c', 'top/top.c',
)
gpuprof_command = executable('gpuprof', cli_sources, dependencies: collector, install: true)

install_data('completion/gpuprof.bash', rename: 'gpuprof',
             install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('completion/_gpuprof', install_dir: get_option('datadir') / 'zsh/site-functions')
foreach page : ['', '-run', '-report', '-check', '-budget', '-compare', '-diff', '-top', '-doctor']
  install_man('../../../docs/man/gpuprof@0@.1'.format(page))
endforeach
