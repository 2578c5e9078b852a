cli_sources = files(
  'budget.c', 'check.c', 'compare.c', 'diff.c', 'flags.c', 'judge.c', 'main.c', 'output.c',
  'report.c', 'report_metrics.c', 'run.c', 'watch.c',
  'doctor/doctor.c', 'doctor/machine.c',
  'top/frame.c', 'top/queue.c', 'top/screen.c', 'top/top.c',
  'usage/sources.c', 'usage/times.c', 'usage/usage.c',
)
gpuprof_command = executable('gpuprof', cli_sources, dependencies: collector, install: true)

install_data('completion/gpuprof.bash', rename: 'gpuprof',
             install_dir: share_folder / 'bash-completion/completions')
install_data('completion/_gpuprof', install_dir: share_folder / 'zsh/site-functions')
foreach page : ['', '-run', '-report', '-check', '-budget', '-compare', '-diff', '-top', '-doctor',
                '-usage', '-watch']
  install_data('../../../docs/man/gpuprof@0@.1'.format(page), install_dir: man_folder / 'man1')
endforeach
