# The demo needs these two folders and no more.
subdir('sim')
subdir('samples')
if not get_option('tests')
  subdir_done()
endif

criterion = dependency('criterion')
# Criterion's runner does not start under ThreadSanitizer.
if get_option('b_sanitize') != 'thread'
  foreach area : ['core', 'cuda', 'sharing', 'jobs', 'gate', 'annotations', 'views', 'python',
                  'usage', 'store', 'metrics', 'history']
    subdir('unit' / area)
  endforeach
endif
foreach area : ['core', 'process', 'cuda', 'loader', 'sharing', 'jobs', 'annotations', 'views',
                'python']
  subdir('programs' / area)
endforeach
foreach folder : ['stress', 'gpu', 'frameworks', 'fuzz', 'bench/overhead', 'bench/annotations',
                  'bench/room', 'bench/fleet']
  subdir(folder)
endforeach

# The suites that pytest runs. The unit suite is declared beside its programs.
pytest = find_program('../scripts/pytest')
pytest_suites = {
  'e2e': ['tests/e2e', 'tests/stress'],
  'clients': ['tests/clients'],
  'pythons': ['tests/pythons'],
  'frameworks': ['tests/frameworks'],
  'gpu': ['tests/gpu'],
  'lint': ['tests/lint'],
  'packaging': ['tests/packaging'],
}
foreach suite, folders : pytest_suites
  test(suite, pytest, args: ['--quiet', '--numprocesses=auto', '--dist=loadgroup', folders],
       suite: suite, env: {'BUILD_DIR': meson.project_build_root()}, is_parallel: false, timeout: 0)
endforeach
