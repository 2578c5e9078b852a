/* What the statements that call the driver share. */
#ifndef SIM_WORKLOAD_GPU_H
#define SIM_WORKLOAD_GPU_H

#include "workload.h"

struct buffer {
    CUdeviceptr address;
    size_t bytes;
};

/* What a thread has in its current context. */
extern _Thread_local struct state {
    CUdevice device;
    CUcontext context;
    CUstream stream;
    CUevent event;
    CUgraphExec graph;
    void *kernels, *kernels_with_argument;
    struct block *blocks;
    struct buffer on_device, pinned, pageable;
} own;

/* Gives this thread a context, if it has none. */
void enter(void);
/* Ends the program if the call failed, unless the statement follows `try`. */
CUresult check(CUresult result, const char *call);

#define CALL(name, ...) (enter(), check(driver.name(__VA_ARGS__), #name))

#endif
