command_sources += files(
  'chart_json.c', 'charts.c', 'history.c', 'lanes.c', 'memory.c', 'page.c', 'plots.c', 'report.c',
  'table.c')

sed = find_program('sed')
embedded = {
  'html_style': ['page.css'],
  'html_script': [
    'page.js', 'tables.js', 'clock.js', 'charts.js', 'plots.js', 'history.js', 'lanes.js',
    'memory.js'],
}
foreach name, sources : embedded
  command_sources += custom_target(
    name, input: sources, output: name + '.c', capture: true,
    command: [sed, '-e', '1i const char @0@[] ='.format(name), '-f', files('embed.sed'), '@INPUT@'])
endforeach
