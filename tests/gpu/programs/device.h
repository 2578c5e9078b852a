/* What the programs on the driver API share. Their kernels are PTX, and they look the driver up
 * when they run, so a C compiler and cuda.h are enough to build them, on any machine. */
#ifndef TESTS_GPU_DEVICE_H
#define TESTS_GPU_DEVICE_H

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "says.h"

/* Newer headers rename this to a function that drivers before 12.8 lack. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end);

/* DRIVER(cuMemAlloc) is the driver's function of the ABI name that cuda.h gives it. */
#define DRIVER(name) DRIVER_EXPORT(name)
#define DRIVER_EXPORT(name)                                                                        \
    ({                                                                                             \
        static __typeof__(name) *found;                                                            \
        found = found ? found : (__typeof__(name) *)driver_export(#name);                          \
    })
#define CALL(name, ...) must_succeed(DRIVER(name)(__VA_ARGS__), #name)

static inline void *driver_export(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = driver ? dlsym(driver, name) : NULL;
    if (!function) {
        fprintf(stderr, "%s was not found: %s\n", name, dlerror());
        exit(1);
    }
    return function;
}

static inline void must_succeed(CUresult result, const char *name)
{
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "%s failed with CUDA error %d\n", name, result);
        exit(1);
    }
}

struct program {
    const char *name;
    void (*run)(void);
};

/* The one that the only argument names. The list ends in an empty entry. */
static inline const struct program *chosen_program(const struct program *programs, int argc,
                                                   char **argv)
{
    for (const struct program *each = programs; argc == 2 && each->name; each++)
        if (strcmp(argv[1], each->name) == 0)
            return each;
    fprintf(stderr, "usage: %s ", argv[0]);
    for (const struct program *each = programs; each->name; each++)
        fprintf(stderr, "%s%c", each->name, each[1].name ? '|' : '\n');
    exit(2);
}

static inline void open_device(void)
{
    CUcontext context;
    CALL(cuInit, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, 0);
    CALL(cuCtxSetCurrent, context);
}

static inline CUstream new_stream(void)
{
    CUstream stream;
    CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

static inline CUevent new_event(void)
{
    CUevent event;
    CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
    return event;
}

#define PTX_HEADER ".version 6.3\n.target sm_50\n.address_size 64\n"

static inline CUfunction load_kernel(const char *ptx, const char *name)
{
    CUmodule module;
    CUfunction kernel;
    CALL(cuModuleLoadData, &module, ptx);
    CALL(cuModuleGetFunction, &kernel, module, name);
    return kernel;
}

/* A kernel called PREFIX_LENGTHus, which watches the GPU's clock for that long. The simulated
 * driver runs no code, and takes the length from the comment. */
static inline CUfunction load_spin(const char *prefix, int length_us)
{
    char name[64], ptx[1024];
    long long length_ns = length_us * 1000LL;
    snprintf(name, sizeof name, "%s_%dus", prefix, length_us);
    snprintf(ptx, sizeof ptx,
             PTX_HEADER "// simcuda: %lld ns per block\n"
                        ".visible .entry %s()\n"
                        "{\n"
                        "    .reg .u64 end, now;\n"
                        "    .reg .pred early;\n"
                        "    mov.u64 end, %%globaltimer;\n"
                        "    add.u64 end, end, %lld;\n"
                        "again:\n"
                        "    mov.u64 now, %%globaltimer;\n"
                        "    setp.lt.u64 early, now, end;\n"
                        "    @early bra again;\n"
                        "    ret;\n"
                        "}\n",
             length_ns, name, length_ns);
    return load_kernel(ptx, name);
}

static inline void launch(CUfunction kernel, CUstream stream, void **arguments)
{
    CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

/* The lengths at which the bias of an event pair is measured. */
static const int short_lengths_us[] = {2, 5, 10, 20, 50, 100, 200};
enum { SHORT_LENGTHS = sizeof short_lengths_us / sizeof *short_lengths_us };

#endif
