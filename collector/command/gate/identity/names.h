/* What kernels and regions are called in rules and findings. */
#ifndef COMMAND_GATE_IDENTITY_NAMES_H
#define COMMAND_GATE_IDENTITY_NAMES_H

#include "report/profile/profile.h"

/* The demangled name, without its return type and parameters. */
const char *kernel_bare_name(struct pool *pool, const struct profile_kernel *kernel);

/* The end of the demangled name from its bare name on: with the parameters. May be NULL. */
const char *kernel_signature(const struct profile_kernel *kernel, const char *bare);

/* The length of a kernel's name without its numeric suffix. */
size_t kernel_stem_length(const char *name);

/* Whether a compiler is known to number such kernels anew with each build. */
bool kernel_is_generated(const char *name);

/* "train/step". */
const char *region_path(struct pool *pool, const struct profile_region *region);

#endif
