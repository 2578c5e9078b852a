shim_sources += files(
  'api.c', 'nvtx.c', 'nvtx_injection.c', 'nvtx_layout.c', 'nvtx_payload.c', 'nvtx_plain.c',
  'nvtx_schemas.c', 'nvtx_strings.c', 'source.c',
)

python_sources = files('pytest_gpuprof.py')
module_sources = files('gpuprof/__init__.py', 'gpuprof/_decorator.py', 'gpuprof/py.typed')
if wheel
  python.install_sources(python_sources)
  python.install_sources(module_sources, subdir: 'gpuprof')
else
  install_data(python_sources, install_dir: share_folder / 'gpuprof')
  install_data(module_sources, install_dir: share_folder / 'gpuprof/gpuprof')
endif
