/*
 * Checks every signature that the shim assumes against NVIDIA's typedefs. C lets a typedef be
 * repeated only with the very same type, so a wrong one stops the build, and one that this
 * cudaTypedefs.h is too old to know passes.
 */
#define __CUDA_API_VERSION_INTERNAL /* shows the typedefs of superseded functions too */
#include <cudaTypedefs.h>
#undef __CUDA_API_VERSION_INTERNAL

#include "cuda/driver/abi.h"

#define ENTRY(id, name, abi, type, per_thread, kind, parameters, ...)                              \
    typedef CUresult(*type) parameters;
#include "cuda/driver/hooks.def"

#define OWN(field, name, abi, version, parameters)                                                 \
    typedef CUresult(*PFN_##name##_v##version) parameters;
#include "cuda/driver/driver.def"
