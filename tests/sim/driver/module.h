/* Modules, libraries and their kernels. No code is run: a kernel is a name and a duration. */
#ifndef SIM_MODULE_H
#define SIM_MODULE_H

#include "driver/context.h"

/* The `block_ns` of a kernel whose first argument, of 64 bits, is its whole time in ns. */
#define NS_IN_ARGUMENT UINT64_MAX

/* Behind both CUfunction and CUkernel. A kernel belongs to no context. */
struct CUfunc_st {
    struct slot slot;
    CUmodule module;
    CUfunction next; /* in its module */
    char *name;
    uint32_t name_id;  /* 0 until the name is in the log */
    uint64_t block_ns; /* 0 if the image gives no duration */
    bool loaded;
};

struct CUmod_st {
    struct slot slot;
    CUcontext context; /* NULL for a library */
    CUmodule library;  /* the one that this module was made from, if any */
    bool is_text;      /* else its names are unknown, and any name is found */
    CUfunction functions;
    void *by_name;
};

bool function_exists(CUfunction function);
void function_load(CUfunction function);
/* The function that a CUkernel is in `context`. */
CUresult kernel_function(CUfunction *function, CUfunction kernel, CUcontext context);
void modules_drop_context(CUcontext context);

#endif
