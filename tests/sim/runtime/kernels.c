#include "runtime/kernels.h"

#include <pthread.h>
#include <stdint.h>

#include "ptx.h"

/* PyTorch registers some 30,000 kernels. */
enum { BUCKETS = 1 << 16, BLOCK_NS = 20 };

struct kernel {
    struct kernel *next;
    const void *host_function;
    const char *name;
    CUkernel loaded;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel *buckets[BUCKETS];

static struct kernel **bucket_of(const void *host_function)
{
    return &buckets[(uintptr_t)host_function / 16 % BUCKETS];
}

static CUresult load(struct kernel *kernel)
{
    char *ptx = ptx_with_kernel(kernel->name, BLOCK_NS);
    CUlibrary library;
    CUresult result = driver.cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0);
    free(ptx);
    return result ?: driver.cuLibraryGetKernel(&kernel->loaded, library, kernel->name);
}

cudaError_t kernel_find(CUkernel *found, const void *host_function)
{
    cudaError_t error = device_enter();
    pthread_mutex_lock(&lock);
    struct kernel *kernel = *bucket_of(host_function);
    while (kernel && kernel->host_function != host_function)
        kernel = kernel->next;
    if (!error && !kernel)
        error = cudaErrorInvalidDeviceFunction;
    if (!error && !kernel->loaded)
        error = (cudaError_t)load(kernel);
    *found = error ? NULL : kernel->loaded;
    pthread_mutex_unlock(&lock);
    return error_note(error);
}

/* What follows is called by the code that nvcc generates, as the toolkit's crt/host_runtime.h
 * declares it. A fat binary's handle is only ever passed back. */

EXPORT void __cudaRegisterFunction(void **binary, const char *host_function, char *device_function,
                                   const char *name, int thread_limit, uint3 *thread, uint3 *block,
                                   dim3 *block_shape, dim3 *grid_shape, int *warp_size)
{
    struct kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        abort();
    pthread_mutex_lock(&lock);
    *kernel = (struct kernel){*bucket_of(host_function), host_function, name, NULL};
    *bucket_of(host_function) = kernel;
    pthread_mutex_unlock(&lock);
}

EXPORT void **__cudaRegisterFatBinary(void *image)
{
    return image;
}

EXPORT void __cudaRegisterFatBinaryEnd(void **binary)
{
}

EXPORT void __cudaUnregisterFatBinary(void **binary)
{
}

EXPORT char __cudaInitModule(void **binary)
{
    return 1;
}

/* The calls that would reach a device variable are in unsupported.c. */
EXPORT void __cudaRegisterVar(void **binary, char *host_variable, char *device_variable,
                              const char *name, int is_extern, size_t bytes, int is_constant,
                              int is_global)
{
}
