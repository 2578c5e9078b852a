/* Figures that the program supplies through the API: counters, host memory and finished visits. */
#ifndef SHIM_REGIONS_COUNTERS_H
#define SHIM_REGIONS_COUNTERS_H

#include "regions/api_types.h"

void given_counter(const struct gpuprof_counter *given);
void given_stack_peak(uint64_t bytes);
uint32_t given_host_alloc(uint64_t bytes);
void given_host_free(uint32_t owner, uint64_t bytes);
void given_visit(const char *name, const struct gpuprof_visit *visit);

void counters_after_fork(void);

#endif
