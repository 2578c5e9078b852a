/* Which identifiers of a library name an operation, and how that reads. */
#ifndef REPORT_LABELS_KERNELS_OPERATION_H
#define REPORT_LABELS_KERNELS_OPERATION_H

#include "base/list.h"

/* Whether it only says how work is run, as "vectorized_elementwise_kernel" and "ParallelFor" do. */
bool is_carrier(struct pool *pool, const char *identifier);

/* Whether it and its template arguments only describe data, as "OffsetCalculator" does. */
bool is_plumbing(struct pool *pool, const char *identifier);

/* "mul" for "MulFunctor", "gelu" for "GeluCUDAKernelImpl". */
const char *operation_in(struct pool *pool, const char *identifier);

#endif
