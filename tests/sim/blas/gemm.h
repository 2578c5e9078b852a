/* What the stand-ins for cuBLAS and cuBLASLt share: a matrix product is one launch, whose time
 * grows with its work. cuBLAS's headers are no part of the build, so its ABI is restated. */
#ifndef BLAS_GEMM_H
#define BLAS_GEMM_H

#include <cuda_runtime_api.h>
#include <library_types.h>

#include "machine/machine.h"

enum status { SUCCESS = 0, ALLOC_FAILED = 3, EXECUTION_FAILED = 13, NOT_SUPPORTED = 15 };

/* `input_type` chooses the kernel's name. */
enum status gemm_launch(cudaStream_t stream, cudaDataType input_type, double multiply_adds);

#endif
