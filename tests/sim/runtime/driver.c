#include "runtime/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct driver driver;

static _Atomic cudaError_t state;

/* Destructors free their streams and memory after this, and must not reach a driver that has shut
 * down. NVIDIA's runtime gives them the same error. */
static void unload(void)
{
    state = cudaErrorCudartUnloading;
}

static void *resolve(__typeof__(&cuGetProcAddress) resolver, const char *name)
{
    void *function = NULL;
    resolver(name, &function, RUNTIME_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
    if (!function) {
        fprintf(stderr, "stand-in runtime: the driver lacks %s\n", name);
        state = cudaErrorInsufficientDriver;
    }
    return function;
}

static void start(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *resolver = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    /* The stand-in runs no device code, so on a real GPU it would pass garbage off as results. */
    if (!resolver || !dlsym(library, "simcuda_unhooked")) {
        fputs("stand-in runtime: LD_LIBRARY_PATH does not lead to the simulated driver\n", stderr);
        state = cudaErrorInsufficientDriver;
        return;
    }
#define RESOLVE(name) driver.name = resolve(resolver, #name);
    DRIVER_FUNCTIONS(RESOLVE)
    state = state ?: (cudaError_t)driver.cuInit(0);
    atexit(unload);
}

cudaError_t driver_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return state;
}

EXPORT cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = RUNTIME_VERSION;
    return cudaSuccess;
}

EXPORT cudaError_t cudaDriverGetVersion(int *version)
{
    return ASK(cuDriverGetVersion, version);
}

EXPORT cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function,
                                                    unsigned version, unsigned long long flags,
                                                    enum cudaDriverEntryPointQueryResult *status)
{
    return ASK(cuGetProcAddress, name, function, (int)version, flags,
               (CUdriverProcAddressQueryResult *)status);
}
