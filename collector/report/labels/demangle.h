/* C++ names for people. */
#ifndef REPORT_LABELS_DEMANGLE_H
#define REPORT_LABELS_DEMANGLE_H

#include "base/pool.h"

/*
 * `name` demangled, or else `name` itself. It loads the C++ runtime and calls malloc, so it is not
 * for a signal handler. Where the runtime is absent or refuses, it falls back on demangle_outline.
 */
const char *demangle(struct pool *pool, const char *name);

/* The qualified name alone, as in "at::native::fill<...>(...)"; NULL if even that is unclear. */
const char *demangle_outline(struct pool *pool, const char *name);

#endif
