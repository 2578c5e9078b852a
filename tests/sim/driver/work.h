/* One piece of work. A stream runs it at once, or its capture keeps it as a graph's node. */
#ifndef SIM_WORK_H
#define SIM_WORK_H

#include "driver/stream.h"

struct kernel_work {
    CUDA_KERNEL_NODE_PARAMS parameters;
    uint32_t name_id;
    uint64_t ns;
    /* For a kernel that takes its time from an argument: the driver's copy of that. */
    bool has_argument;
    uint64_t argument;
    void *arguments[1];
};

struct work {
    CUgraphNodeType type;
    union {
        struct kernel_work kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_MEM_ALLOC_NODE_PARAMS allocation;
        CUdeviceptr freed;
        CUevent event;
        CUgraph child;
    };
};

CUresult work_submit(CUstream stream, const struct work *work);
CUresult work_run(CUstream stream, const struct work *work, bool replayed);

CUresult kernel_prepare(const CUDA_KERNEL_NODE_PARAMS *parameters, struct work *work);
/* As a program reads them back. They point into `kernel`, since the program's own may be gone. */
const CUDA_KERNEL_NODE_PARAMS *kernel_parameters(struct kernel_work *kernel);
void kernel_log(CUstream stream, const struct kernel_work *kernel, const char *how);

CUresult copy_check(const CUDA_MEMCPY3D *copy);
CUresult copy_run(CUstream stream, const CUDA_MEMCPY3D *copy);
CUresult fill_run(CUstream stream, const CUDA_MEMSET_NODE_PARAMS *fill);

#endif
