/* What the Python programs cannot do for themselves. They call it through ctypes. */
#include <gpuprof/gpuprof.h>
#include <unistd.h>

#include "cuda_test.h"

int Py_IsInitialized(void);
void extension_reset(void);
void extension_call_for_ever(int *calls);

void extension_reset(void)
{
    gpuprof_reset();
}

/* As a long operation of a framework's, it never asks for the interpreter's lock. */
void extension_call_for_ever(int *calls)
{
    CUdeviceptr block = 0;
    for (;; __atomic_fetch_add(calls, 1, __ATOMIC_RELAXED)) {
        cuCtxSynchronize();
        cuMemAlloc(&block, sizeof block);
        cuMemcpyHtoD(block, &block, sizeof block);
        cuMemFree(block);
        /* Once the interpreter has ended, spinning would only slow the test. */
        if (!Py_IsInitialized())
            usleep(200);
    }
}
