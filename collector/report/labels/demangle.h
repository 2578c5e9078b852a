/* C++ names for people. */
#ifndef REPORT_LABELS_DEMANGLE_H
#define REPORT_LABELS_DEMANGLE_H

#include <stdbool.h>

#include "base/pool.h"

/* Returns NULL for a name that it refuses. */
typedef const char *demangler(struct pool *pool, const char *name);

/* The C++ runtime's, if the machine has one. It refuses names of over 1,024 bytes. */
demangler demangle_by_runtime;

/* Makes `demangle` use another than the runtime's. For the command, which has a better one. */
void demangle_through(demangler *other);

/*
 * `name` demangled, or else `name` itself. It loads the C++ runtime and calls malloc, so it is not
 * for a signal handler. Where the runtime is absent or refuses, it falls back on demangle_outline.
 */
const char *demangle(struct pool *pool, const char *name);

/* With separate compilation, nvcc puts an id of the source file before a static kernel's name. */
const char *without_static_prefix(const char *name);

/* The qualified name alone, as in "at::native::fill<...>(...)"; NULL if even that is unclear. */
const char *demangle_outline(struct pool *pool, const char *name);

/* Whether `plain` says all that `name` does: it is neither mangled nor an outline. */
bool is_demangled(const char *name, const char *plain);

#endif
