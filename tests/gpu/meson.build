# scripts/gpu-check builds these for itself. Here they meet the warnings and linters of all other C.
foreach name : ['calibrate', 'driver', 'paced', 'process_list', 'waiting']
  executable(name, 'programs' / name + '.c', dependencies: [cuda_headers, dl])
endforeach
if is_variable('nvtx_headers')
  executable('nvtx', 'programs/nvtx.c', dependencies: [cuda_headers, nvtx_headers])
endif
