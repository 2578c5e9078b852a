project('gpuprof', 'c', version: '0.1.0', meson_version: '>= 0.61',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

if host_machine.system() != 'linux'
  error('gpuprof runs on Linux with glibc only.')
endif

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DGPUPROF_RELEASE="@0@"'.format(meson.project_version()),
                      language: 'c')

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

cuda_search = run_command('scripts/find-cuda-headers', get_option('nvidia_headers'), check: false)
if cuda_search.returncode() != 0
  error(cuda_search.stderr().strip())
endif
cuda_include = cuda_search.stdout().strip()
# The compiler already searches /usr/include, and naming it again would break #include_next.
cuda_headers = declare_dependency(
  compile_args: cuda_include == '/usr/include' ? [] : ['-isystem', cuda_include])

dl = cc.find_library('dl', required: false)
m = cc.find_library('m', required: false)
threads = dependency('threads')
jansson = dependency('jansson', required: get_option('tests') ? true : get_option('command'))
# Only its demangler is linked in, whose licence allows that in any program.
libiberty = cc.find_library('iberty', static: true,
                            required: get_option('tests') ? true : get_option('libiberty'))
project_include = include_directories('include')

subdir('include')
subdir('collector')
subdir('shim')
if get_option('tests') or get_option('samples')
  subdir('tests')
endif

summary({
  'cuda.h': cuda_include,
  'libgpuprof.so': 'yes',
  'gpuprof command': jansson.found() ? 'yes' : 'LEFT OUT: it needs Jansson (libjansson-dev)',
  'C++ names of any length': libiberty.found() ? 'yes' : 'NO: it needs libiberty (libiberty-dev)',
  'tests': get_option('tests') ? 'yes' : 'no (-Dtests=true)',
})
