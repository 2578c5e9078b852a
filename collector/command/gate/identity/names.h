/* What kernels and regions are called in rules and findings, in this build and in the next. */
#ifndef COMMAND_GATE_IDENTITY_NAMES_H
#define COMMAND_GATE_IDENTITY_NAMES_H

#include "report/profile/profile.h"

/* The demangled name, without its return type and parameters. */
const char *kernel_bare_name(struct pool *pool, const struct profile_kernel *kernel);

/* The end of the demangled name from its bare name on: with the parameters. May be NULL. */
const char *kernel_signature(const struct profile_kernel *kernel, const char *bare);

/* A kernel's names without the marks of its build. */
struct kernel_identity {
    const char *whole;    /* with return type and parameters */
    const char *bare;     /* without */
    const char *template; /* `bare` with its counters marked: see counters.h */
    const char *file;     /* tells a static kernel from its namesake in another file; or "" */
    const char *stem;     /* `bare` without its counters: what a family has in common */
    bool may_change;      /* its name has a counter or a mark */
};

struct kernel_identity kernel_identity_of(struct pool *pool, const struct profile_kernel *kernel);

/* "train/step". A name that holds a batch's size has '#' for its numbers. */
const char *region_path(struct pool *pool, const struct profile_region *region);

/* The same with all numbers as the program gave them. */
const char *region_exact_path(struct pool *pool, const struct profile_region *region);

#endif
