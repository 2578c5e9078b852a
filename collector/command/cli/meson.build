cli_sources = files(
  'budget.c', 'check.c', 'compare.c', 'diff.c', 'flags.c', 'judge.c', 'main.c', 'output.c',
  'report.c', 'report_metrics.c', 'run.c', 'watch.c',
  'doctor/doctor.c', 'doctor/machine.c', 'doctor/sharing.c',
  'usage/sources.c', 'usage/times.c', 'usage/usage.c',
  'top/alerts.c', 'top/driver.c', 'top/folder.c', 'top/frame.c', 'top/gpu_table.c', 'top/gpus.c',
  'top/kernel_table.c', 'top/kernels.c', 'top/look.c', 'top/member.c', 'top/order.c', 'top/panel.c',
  'top/process_table.c', 'top/queue.c', 'top/screen.c', 'top/state.c', 'top/top.c', 'top/trail.c',
  'top/words.c',
)
gpuprof_command = executable('gpuprof', cli_sources, dependencies: collector, install: true)

install_data('completion/gpuprof.bash', rename: 'gpuprof',
             install_dir: share_folder / 'bash-completion/completions')
install_data('completion/_gpuprof', install_dir: share_folder / 'zsh/site-functions')
foreach page : ['', '-run', '-report', '-check', '-budget', '-compare', '-diff', '-top', '-doctor',
                '-usage', '-watch']
  install_data('../../../docs/man/gpuprof@0@.1'.format(page), install_dir: man_folder / 'man1')
endforeach
if not wheel
  subdir('shared-machine')
endif
