/* The kernels that a program registers. Their device code is never read: at its first use, each is
 * loaded as an empty kernel of the same name. */
#ifndef RUNTIME_KERNELS_H
#define RUNTIME_KERNELS_H

#include "runtime/driver.h"

/* `host_function` is the address by which the program names the kernel. */
cudaError_t kernel_find(CUkernel *found, const void *host_function);

#endif
