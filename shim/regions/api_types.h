/* The public header's types, without the inline functions that the library defines for itself. */
#ifndef SHIM_REGIONS_API_TYPES_H
#define SHIM_REGIONS_API_TYPES_H

#define GPUPROF_TYPES_ONLY
#include "gpuprof/gpuprof.h"

#endif
