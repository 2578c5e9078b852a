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
# Each is first looked for as if it were optional, so that one error names all that is missing.
lacking = []
needs_command = get_option('tests') or get_option('command').enabled()
needs_libiberty = get_option('tests') or get_option('libiberty').enabled()

# A wheel takes these in where it can, since environments get copied to machines that lack them.
# The portable build's are shared libraries, which scripts/package bundles.
may_embed = wheel and not meson.get_external_property('portable', false)
command_libraries = []
foreach library : [
  {'title': 'Jansson', 'name': 'jansson', 'apt': 'libjansson-dev', 'dnf': 'jansson-devel'},
  {'title': 'SQLite', 'name': 'sqlite3', 'apt': 'libsqlite3-dev', 'dnf': 'sqlite-devel'},
]
  licence = '/usr/share/doc' / library['apt'] / 'copyright'
  found = dependency('', required: false)
  # Not through pkg-config, which would have libm linked statically, and ask for a zlib in vain.
  if may_embed and fs.exists(licence)
    found = cc.find_library(library['name'], static: true, required: false)
  endif
  if found.found()
    licences += {licence: 'LICENSE.' + library['title'].to_lower()}
  else
    found = dependency(library['name'], required: needs_command ? false : get_option('command'))
  endif
  command_libraries += found
  if not found.found()
    lacking += [library['title'] + ', and pkg-config to find it:',
                '  apt install @0@ pkgconf'.format(library['apt']),
                '  dnf install @0@ pkgconf-pkg-config'.format(library['dnf'])]
  endif
endforeach
has_command = lacking == []
lacking = needs_command ? lacking : []

# Only its demangler is linked in, whose licence allows that in any program.
libiberty = cc.find_library('iberty', static: true,
                            required: needs_libiberty ? false : get_option('libiberty'))
if needs_libiberty and not libiberty.found()
  lacking += ['libiberty, to read C++ names of over 1,024 bytes:',
              '  apt install libiberty-dev',
              '  dnf install binutils-devel',
              '  or do without: ' + (wheel ? '-Csetup-args=' : '') + '-Dlibiberty=disabled']
endif
if lacking != []
  error('\n  '.join(['The gpuprof command needs what was not found.'] + lacking))
endif

if has_command and libiberty.found()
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
  'gpuprof command': (has_command ? 'yes' :
                      'LEFT OUT: it needs Jansson (libjansson-dev) and SQLite (libsqlite3-dev)'),
  'C++ names of any length': libiberty.found() ? 'yes' : 'NO: it needs libiberty (libiberty-dev)',
  'tests': get_option('tests') ? 'yes' : 'no (-Dtests=true)',
})
