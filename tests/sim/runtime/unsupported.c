/* What PyTorch's libraries import and the stand-in does not do. A call says so, and fails. */
#include <driver_types.h>
#include <stdio.h>

#include "machine/machine.h"

/* Without the API's header, one signature serves for all. */
cudaError_t error_note(int error);

#define UNSUPPORTED(name)                                                                          \
    EXPORT cudaError_t name(void)                                                                  \
    {                                                                                              \
        fputs("stand-in runtime: " #name " is not implemented\n", stderr);                         \
        return error_note(cudaErrorNotSupported);                                                  \
    }

UNSUPPORTED(cudaDeviceEnablePeerAccess)
UNSUPPORTED(cudaDeviceGetDefaultMemPool)
UNSUPPORTED(cudaGetSymbolAddress)
UNSUPPORTED(cudaGraphDebugDotPrint)
UNSUPPORTED(cudaGraphNodeGetDependencies)
UNSUPPORTED(cudaIpcCloseMemHandle)
UNSUPPORTED(cudaIpcGetEventHandle)
UNSUPPORTED(cudaIpcGetMemHandle)
UNSUPPORTED(cudaIpcOpenEventHandle)
UNSUPPORTED(cudaIpcOpenMemHandle)
UNSUPPORTED(cudaLaunchHostFunc)
UNSUPPORTED(cudaMemPoolGetAttribute)
UNSUPPORTED(cudaMemPoolSetAccess)
UNSUPPORTED(cudaMemPoolSetAttribute)
UNSUPPORTED(cudaMemPoolTrimTo)
UNSUPPORTED(cudaMemcpyToSymbol)
UNSUPPORTED(cudaStreamAddCallback)
