shared_library('cublas', 'cublas.c', 'gemm.c', 'unsupported.c', kwargs: stand_in_options,
               link_with: stand_in_runtime)
shared_library('cublasLt', 'cublas_lt.c', 'gemm.c', kwargs: stand_in_options,
               link_with: stand_in_runtime)
