/* A stand-in libcublasLt.so.13: cublasLtMatmul and its descriptors. Of these only the layouts
 * matter, since they give the size of the work. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "blas/gemm.h"

enum { VERSION = 130100, LAYOUT_BATCH_COUNT = 5 };

struct layout {
    cudaDataType type;
    uint64_t rows, columns;
    int32_t batches;
};

struct heuristic {
    uint64_t algorithm[8];
    size_t workspace_bytes;
    enum status state;
    float waves;
    int reserved[4];
};

/* The handle of every descriptor whose contents change nothing. */
static char ignored;

EXPORT size_t cublasLtGetVersion(void)
{
    return VERSION;
}

EXPORT enum status cublasLtMatrixLayoutCreate(struct layout **made, cudaDataType type,
                                              uint64_t rows, uint64_t columns, int64_t pitch)
{
    *made = malloc(sizeof **made);
    if (!*made)
        return ALLOC_FAILED;
    **made = (struct layout){type, rows, columns, 1};
    return SUCCESS;
}

EXPORT enum status cublasLtMatrixLayoutSetAttribute(struct layout *layout, int attribute,
                                                    const void *value, size_t bytes)
{
    if (attribute == LAYOUT_BATCH_COUNT)
        memcpy(&layout->batches, value, sizeof layout->batches);
    return SUCCESS;
}

EXPORT enum status cublasLtMatrixLayoutDestroy(struct layout *layout)
{
    free(layout);
    return SUCCESS;
}

#define IGNORED_DESCRIPTOR(name)                                                                   \
    EXPORT enum status name##Create(void **made)                                                   \
    {                                                                                              \
        *made = &ignored;                                                                          \
        return SUCCESS;                                                                            \
    }                                                                                              \
    EXPORT enum status name##SetAttribute(void *descriptor)                                        \
    {                                                                                              \
        return SUCCESS;                                                                            \
    }                                                                                              \
    EXPORT enum status name##Destroy(void *descriptor)                                             \
    {                                                                                              \
        return SUCCESS;                                                                            \
    }

IGNORED_DESCRIPTOR(cublasLtMatmulDesc)
IGNORED_DESCRIPTOR(cublasLtMatmulPreference)

EXPORT enum status cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a_layout,
                                                  void *b_layout, void *c_layout, void *d_layout,
                                                  void *preference, int room,
                                                  struct heuristic *found, int *count)
{
    *found = (struct heuristic){.state = SUCCESS, .waves = 1};
    *count = 1;
    return SUCCESS;
}

EXPORT enum status cublasLtMatmul(void *handle, void *operation, const void *alpha, const void *a,
                                  const struct layout *a_layout, const void *b, void *b_layout,
                                  const void *beta, const void *c, void *c_layout, void *d,
                                  const struct layout *d_layout, const void *algorithm,
                                  void *workspace, size_t workspace_bytes, cudaStream_t stream)
{
    /* A has m times k elements, transposed or not, and D has n columns. */
    double multiply_adds = (double)a_layout->rows * a_layout->columns * d_layout->columns;
    return gemm_launch(stream, a_layout->type, multiply_adds * d_layout->batches);
}
