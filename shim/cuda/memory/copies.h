/* Copies and memsets: their direction, their size, and whether the host side is pageable. */
#ifndef SHIM_CUDA_MEMORY_COPIES_H
#define SHIM_CUDA_MEMORY_COPIES_H

#include "cuda/driver/call.h"

/* One end of a copy, as far as the call tells. */
struct copy_end {
    enum { END_HOST, END_DEVICE, END_ARRAY, END_PEER, END_ANY } place;
    uint64_t address; /* 0 where there is nothing to ask the driver about */
};

static inline struct copy_end at_host(const void *address)
{
    return (struct copy_end){END_HOST, (uintptr_t)address};
}

static inline struct copy_end at_device(void)
{
    return (struct copy_end){END_DEVICE, 0};
}

static inline struct copy_end at_some_device(CUdeviceptr address)
{
    return (struct copy_end){END_DEVICE, address};
}

static inline struct copy_end at_array(CUarray array)
{
    return (struct copy_end){END_ARRAY, (uintptr_t)array};
}

/* In a call that is meant for two GPUs, but that may be given one. */
static inline struct copy_end at_peer(CUdeviceptr address)
{
    return (struct copy_end){END_PEER, address};
}

static inline struct copy_end at_any(CUdeviceptr address)
{
    return (struct copy_end){END_ANY, address};
}

/* The copy's work_kind, without COPY_SMALL. */
unsigned copy_kind_3d(const CUDA_MEMCPY3D *copy);

/* Before the call. `bytes` is 0 where the size is not at hand. */
void copy_blocking(struct call *call, uint64_t bytes);
void copy_on(struct call *call, CUstream stream, uint64_t bytes);
/* One that may go to pageable memory, for which the driver makes the host wait. */
void copy_back_on(struct call *call, CUstream stream, uint64_t bytes);
/* A memset that takes no stream has stream 0. */
void memset_on(struct call *call, CUstream stream, uint64_t bytes);

void copy_done(struct call *call, struct copy_end to, struct copy_end from, uint64_t bytes);
void copy_done_2d(struct call *call, const CUDA_MEMCPY2D *copy);
void copy_done_3d(struct call *call, const CUDA_MEMCPY3D *copy);
void copy_done_3d_peer(struct call *call, const CUDA_MEMCPY3D_PEER *copy);
void copy_done_batch(struct call *call, const CUdeviceptr *to, const CUdeviceptr *from,
                     const size_t *sizes, size_t count);
void copy_done_3d_batch(struct call *call, const CUDA_MEMCPY3D_BATCH_OP *copies, size_t count);
void copy_done_over_fabric(struct call *call, size_t count);
void memset_done(struct call *call);

#endif
