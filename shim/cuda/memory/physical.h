/* Memory from cuMemCreate. It goes when its last handle is released and its last mapping undone. */
#ifndef SHIM_CUDA_MEMORY_PHYSICAL_H
#define SHIM_CUDA_MEMORY_PHYSICAL_H

#include "cuda/driver/call.h"

void physical_wanted(struct call *call, uint64_t bytes, const CUmemAllocationProp *where);
void physical_created(struct call *call, uint64_t handle, uint64_t bytes);
void physical_retained(uint64_t handle);
void physical_mapped(CUdeviceptr address, uint64_t bytes, uint64_t handle);

/* Before the real call, as for any free. */
void physical_releasing(struct call *call, uint64_t handle);
void physical_unmapping(struct call *call, CUdeviceptr address, uint64_t bytes);
/* After a release or unmap that succeeded: counts the blocks that it freed. */
void physical_let_go(struct call *call);

void physical_after_fork(void);

#endif
