if is_variable('nvtx_headers')
  shared_module('nvtx-witness', 'programs/nvtx_witness.c', dependencies: nvtx_headers)
endif
