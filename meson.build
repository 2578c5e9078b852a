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

fs = import('fs')
wheel = get_option('wheel')
cuda_place = [get_option('nvidia_headers')]
if wheel
  # meson-python gives only an editable installation a build folder with such a name.
  if meson.project_build_root().startswith(meson.project_source_root() / 'build/cp3')
    error('An editable installation cannot hold the command. Run pip install without -e.')
  endif
  python = import('python').find_installation()
  cuda_place = ['--python', python.full_path(), cuda_place]
  # What a wheel has under {datadir}, pip puts under the prefix. `pip install --target` drops lib/.
  prefix_folder = get_option('datadir')
  library_folder = prefix_folder / 'libexec/gpuprof'
  share_folder = prefix_folder / 'share'
  header_folder = prefix_folder / 'include'
  man_folder = share_folder / 'man'
else
  library_folder = get_option('libdir')
  share_folder = get_option('datadir')
  header_folder = get_option('includedir')
  man_folder = get_option('mandir')
endif

cuda_search = run_command('scripts/find-cuda-headers', cuda_place, check: false)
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

# What is linked into the command brings its licence: the file's place, and its name once installed.
licences = {}
# A wheel takes Jansson in where it can, since environments get copied to machines that lack it.
# The portable build's Jansson is a shared library, which scripts/package bundles.
jansson_licence = '/usr/share/doc/libjansson-dev/copyright'
embeds_jansson = (wheel and fs.exists(jansson_licence) and
                  not meson.get_external_property('portable', false))
if embeds_jansson
  licences += {jansson_licence: 'LICENSE.jansson'}
endif

# Each is first looked for as if it were optional, so that one error names all that is missing.
needs_jansson = get_option('tests') or get_option('command').enabled()
needs_libiberty = get_option('tests') or get_option('libiberty').enabled()
jansson = dependency('jansson', static: embeds_jansson,
                     required: needs_jansson ? false : get_option('command'))
sqlite = dependency('sqlite3', required: false)
# Only its demangler is linked in, whose licence allows that in any program.
libiberty = cc.find_library('iberty', static: true,
                            required: needs_libiberty ? false : get_option('libiberty'))
lacking = []
if needs_jansson and not jansson.found()
  lacking += ['Jansson, and pkg-config to find it:',
              '  apt install libjansson-dev pkgconf',
              '  dnf install jansson-devel pkgconf-pkg-config']
endif
if needs_libiberty and not libiberty.found()
  lacking += ['libiberty, to read C++ names of over 1,024 bytes:',
              '  apt install libiberty-dev',
              '  dnf install binutils-devel',
              '  or do without: ' + (wheel ? '-Csetup-args=' : '') + '-Dlibiberty=disabled']
endif
if lacking != []
  error('\n  '.join(['The gpuprof command needs what was not found.'] + lacking))
endif

if jansson.found() and libiberty.found()
  licences += {'/usr/share/doc/libiberty-dev/copyright': 'LICENSE.libiberty',
               '/usr/share/common-licenses/LGPL-2.1': 'LICENSE.libiberty.LGPL-2.1'}
endif
foreach file, name : licences
  if fs.exists(file)
    install_data(file, rename: name, install_dir: share_folder / 'doc/gpuprof')
  endif
endforeach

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
