mutate = static_library('mutate', 'mutate.c', include_directories: project_include)

# With -Dfuzz=true these are libFuzzer programs. Otherwise they replay their seeds as unit tests.
foreach target : ['record', 'profile', 'rules']
  sources = ['fuzz_' + target + '.c', 'exercise.c']
  sources += target == 'record' ? ['exercise_survey.c'] : []
  if get_option('fuzz')
    executable('fuzz-' + target, sources, dependencies: collector, link_args: '-fsanitize=fuzzer',
               link_whole: target == 'rules' ? [] : mutate)
  else
    test('seeds-' + target,
         executable('replay-' + target, sources, 'replay.c', dependencies: collector),
         args: meson.current_source_dir() / 'corpus' / target, suite: 'unit', timeout: 300)
  endif
endforeach
