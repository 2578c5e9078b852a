/* A program that does what a short script says. README.md lists the statements. */
#ifndef SIM_WORKLOAD_H
#define SIM_WORKLOAD_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_WORDS = 16, RESOLVED_VERSION = 11080 };

struct statement {
    int count;
    char *words[MAX_WORDS + 1];
    struct statement *body;
    struct statement *next;
};

/* A statement's arguments end in NULL. */
struct verb {
    const char *name;
    int least_arguments;
    void (*run)(char **arguments, const struct statement *body);
};

extern const struct verb gpu_verbs[], memory_verbs[], host_verbs[];
extern _Thread_local long repeat_number, thread_number;
extern _Thread_local bool may_fail;
extern _Thread_local uint64_t random_state;

int script_main(const char *script);
void script_run(const struct statement *first);
/* A number with a unit of time or size, one drawn from LOW..HIGH, or `fallback` for no word. */
uint64_t script_number(const char *word, uint64_t fallback);
uint64_t script_random(void);
__attribute__((noreturn, format(printf, 1, 2))) void script_fail(const char *format, ...);

/* Their header is not among those of NVIDIA's runtime wheel. */
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

/* The driver's functions, by their names in cuda.h, which may be macros for the ABI names. */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit)                                                                                      \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxReset)                                                                     \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSynchronize)                                                                            \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleUnload)                                                                              \
    X(cuLaunchKernel)                                                                              \
    X(cuStreamCreate)                                                                              \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamQuery)                                                                               \
    X(cuStreamWaitEvent)                                                                           \
    X(cuEventCreate)                                                                               \
    X(cuEventRecord)                                                                               \
    X(cuEventSynchronize)                                                                          \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemAllocHost)                                                                              \
    X(cuMemGetInfo)                                                                                \
    X(cuMemcpyHtoD)                                                                                \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpyDtoD)                                                                                \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemcpyDtoDAsync)                                                                           \
    X(cuMemsetD8Async)                                                                             \
    X(cuStreamBeginCapture)                                                                        \
    X(cuStreamEndCapture)                                                                          \
    X(cuGraphInstantiateWithFlags)                                                                 \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphLaunch)                                                                               \
    X(cuProfilerStart)                                                                             \
    X(cuProfilerStop)

#define DRIVER_FIELD(name) __typeof__(name) *name;
extern struct driver {
    DRIVER_FUNCTIONS(DRIVER_FIELD)
} driver;

/* Fills `driver` in. Each of the two programs has its own way. */
void driver_load(void);

#endif
