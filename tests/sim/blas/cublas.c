/* A stand-in libcublas.so.13: handles, and the products of real matrices. */
#include <stdlib.h>

#include "blas/gemm.h"

struct handle {
    cudaStream_t stream;
    int math_mode;
    int pointer_mode;
};

EXPORT const char *cublasGetStatusString(enum status status)
{
    return status == SUCCESS ? "success" : status == NOT_SUPPORTED ? "not supported" : "failed";
}

EXPORT enum status cublasCreate_v2(struct handle **made)
{
    *made = calloc(1, sizeof **made);
    return *made ? SUCCESS : ALLOC_FAILED;
}

EXPORT enum status cublasDestroy_v2(struct handle *handle)
{
    free(handle);
    return SUCCESS;
}

EXPORT enum status cublasSetStream_v2(struct handle *handle, cudaStream_t stream)
{
    handle->stream = stream;
    return SUCCESS;
}

EXPORT enum status cublasSetWorkspace_v2(struct handle *handle, void *workspace, size_t bytes)
{
    return SUCCESS;
}

EXPORT enum status cublasSetMathMode(struct handle *handle, int mode)
{
    handle->math_mode = mode;
    return SUCCESS;
}

EXPORT enum status cublasGetMathMode(struct handle *handle, int *mode)
{
    *mode = handle->math_mode;
    return SUCCESS;
}

EXPORT enum status cublasSetPointerMode_v2(struct handle *handle, int mode)
{
    handle->pointer_mode = mode;
    return SUCCESS;
}

EXPORT enum status cublasGetPointerMode_v2(struct handle *handle, int *mode)
{
    *mode = handle->pointer_mode;
    return SUCCESS;
}

/* Every product opens with these. Parameters after the last one that is read are left out. */
#define PRODUCT                                                                                    \
    struct handle *handle, int transpose_a, int transpose_b, int m, int n, int k,                  \
        const void *alpha, const void *a

EXPORT enum status cublasSgemm_v2(PRODUCT)
{
    return gemm_launch(handle->stream, CUDA_R_32F, (double)m * n * k);
}

EXPORT enum status cublasSgemmEx(PRODUCT, cudaDataType a_type)
{
    return gemm_launch(handle->stream, a_type, (double)m * n * k);
}

EXPORT enum status cublasGemmEx(PRODUCT, cudaDataType a_type)
{
    return gemm_launch(handle->stream, a_type, (double)m * n * k);
}

EXPORT enum status cublasSgemmStridedBatched(PRODUCT, int a_pitch, long long a_stride,
                                             const void *b, int b_pitch, long long b_stride,
                                             const void *beta, void *c, int c_pitch,
                                             long long c_stride, int batches)
{
    return gemm_launch(handle->stream, CUDA_R_32F, (double)m * n * k * batches);
}

EXPORT enum status cublasGemmStridedBatchedEx(PRODUCT, cudaDataType a_type, int a_pitch,
                                              long long a_stride, const void *b,
                                              cudaDataType b_type, int b_pitch, long long b_stride,
                                              const void *beta, void *c, cudaDataType c_type,
                                              int c_pitch, long long c_stride, int batches)
{
    return gemm_launch(handle->stream, a_type, (double)m * n * k * batches);
}
