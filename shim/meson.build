shim_include = [collector_include, include_directories('.')]
shim_sources = files('sources.c')
foreach folder : ['core', 'process', 'trace', 'history', 'python', 'stacks', 'regions', 'sharing', 'cuda',
                  'loader', 'api']
  subdir(folder)
endforeach

# The hooks define libc's functions under their plain names, which these two macros would redirect.
shim_args = ['-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS']
shim_args += '-fdata-sections'
# Counters are updated a word at a time. Packing them into vectors only adds instructions.
shim_args += '-fno-tree-slp-vectorize'
shim_link_args = [
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  # Lazy binding would run the loader inside a hook, on a stack that may be too small for it.
  '-Wl,-z,now',
  # The search for names that other objects define too reads the hashes of the exports.
  '-Wl,--hash-style=gnu',
  # Programs keep the hooks' addresses.
  '-Wl,-z,nodelete',
  # Two mappings fewer, which every process that starts would pay for.
  '-Wl,-z,noseparate-code',
  # With -fdata-sections, it gathers the small variables that every process touches on one page.
  '-Wl,--sort-section=alignment',
]
libgpuprof = shared_library('gpuprof', shim_sources, include_directories: shim_include,
                            c_args: shim_args, link_args: shim_link_args,
                            link_depends: 'exports.map', link_with: report_library,
                            dependencies: [cuda_headers, dl, threads],
                            gnu_symbol_visibility: 'hidden', install: true,
                            install_dir: library_folder)
