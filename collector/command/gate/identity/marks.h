/* The parts of a kernel's name that say where or when it was built, and nothing about the kernel.
 */
#ifndef COMMAND_GATE_IDENTITY_MARKS_H
#define COMMAND_GATE_IDENTITY_MARKS_H

#include "base/pool.h"

/* A name, demangled or not, without them. It is `name` itself if that has none. */
const char *without_build_marks(struct pool *pool, const char *name);

/* The source file that nvcc wrote into a mangled name, as "k_cu"; or "". */
const char *source_file_in(struct pool *pool, const char *name);

#endif
