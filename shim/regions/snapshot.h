/* The regions' figures so far, for the program itself. See <gpuprof/gpuprof.h>. */
#ifndef SHIM_REGIONS_SNAPSHOT_H
#define SHIM_REGIONS_SNAPSHOT_H

#include <stdbool.h>

#include "regions/api_types.h"

size_t snapshot_all(struct gpuprof_region_stats *regions, size_t capacity);
bool snapshot_region(const char *name, struct gpuprof_region_stats *stats);
bool snapshot_counter(const char *region, const char *name, uint64_t *value);

#endif
