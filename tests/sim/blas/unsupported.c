/* What libtorch_cuda.so imports of cuBLAS and the stand-in does not do. A call says so, and fails.
 */
#include <stdio.h>

#include "blas/gemm.h"

#define UNSUPPORTED(name)                                                                          \
    EXPORT enum status name(void)                                                                  \
    {                                                                                              \
        fputs("stand-in cuBLAS: " #name " is not implemented\n", stderr);                          \
        return NOT_SUPPORTED;                                                                      \
    }

UNSUPPORTED(cublasCdotc_v2)
UNSUPPORTED(cublasCdotu_v2)
UNSUPPORTED(cublasCgelsBatched)
UNSUPPORTED(cublasCgemmStridedBatched)
UNSUPPORTED(cublasCgemm_v2)
UNSUPPORTED(cublasCgemv_v2)
UNSUPPORTED(cublasCgeqrfBatched)
UNSUPPORTED(cublasCgetrfBatched)
UNSUPPORTED(cublasCgetrsBatched)
UNSUPPORTED(cublasCtrsmBatched)
UNSUPPORTED(cublasCtrsm_v2)
UNSUPPORTED(cublasDdot_v2)
UNSUPPORTED(cublasDgelsBatched)
UNSUPPORTED(cublasDgemmStridedBatched)
UNSUPPORTED(cublasDgemm_v2)
UNSUPPORTED(cublasDgemv_v2)
UNSUPPORTED(cublasDgeqrfBatched)
UNSUPPORTED(cublasDgetrfBatched)
UNSUPPORTED(cublasDgetrsBatched)
UNSUPPORTED(cublasDotEx)
UNSUPPORTED(cublasDtrsmBatched)
UNSUPPORTED(cublasDtrsm_v2)
UNSUPPORTED(cublasSdot_v2)
UNSUPPORTED(cublasSgelsBatched)
UNSUPPORTED(cublasSgemv_v2)
UNSUPPORTED(cublasSgeqrfBatched)
UNSUPPORTED(cublasSgetrfBatched)
UNSUPPORTED(cublasSgetrsBatched)
UNSUPPORTED(cublasStrsmBatched)
UNSUPPORTED(cublasStrsm_v2)
UNSUPPORTED(cublasZdotc_v2)
UNSUPPORTED(cublasZdotu_v2)
UNSUPPORTED(cublasZgelsBatched)
UNSUPPORTED(cublasZgemmStridedBatched)
UNSUPPORTED(cublasZgemm_v2)
UNSUPPORTED(cublasZgemv_v2)
UNSUPPORTED(cublasZgeqrfBatched)
UNSUPPORTED(cublasZgetrfBatched)
UNSUPPORTED(cublasZgetrsBatched)
UNSUPPORTED(cublasZtrsmBatched)
UNSUPPORTED(cublasZtrsm_v2)
