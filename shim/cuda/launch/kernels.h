/* Maps kernel handles to names. A handle may be reused once its module, library or context goes. */
#ifndef SHIM_CUDA_LAUNCH_KERNELS_H
#define SHIM_CUDA_LAUNCH_KERNELS_H

#include "cuda/driver/call.h"

struct kernel_facts {
    uint32_t name;          /* 0 if it cannot be learned */
    bool is_first_of_name;  /* this launch is the first of any kernel with its name */
    bool is_collective;     /* one of NCCL's */
    bool is_library_kernel; /* a CUkernel, not a CUfunction */
};

/* Advances when threads must drop their launch slots, as when a handle may name another kernel. */
uint64_t kernels_epoch(void);
void kernels_next_epoch(void);

/* `handle` is a CUfunction or a CUkernel, and not NULL. */
struct kernel_facts kernel_look_up(const void *handle, bool launching);

/* Loads the kernel's code into `context`, so that no launch has to. False if the driver cannot. */
bool kernel_load(const void *handle, const struct context *context);

void kernel_named_in_module(struct call *call, CUfunction function, CUmodule module,
                            const char *name);
void kernel_named_in_library(CUkernel kernel, CUlibrary library, const char *name);
void kernel_named_after(struct call *call, CUfunction function, CUkernel kernel);

void code_loaded(struct call *call);
void code_module_of(CUmodule module, CUlibrary library);
/* `code` is a CUmodule or a CUlibrary. */
void code_unloading(const void *code);

/* With NULL, forgets every handle. */
void kernels_forget_context(const struct context *context);
void kernels_after_fork(void);

#endif
