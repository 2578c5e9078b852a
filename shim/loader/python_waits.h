/*
 * Once a Python process has a CUDA library, points the interpreter's own blocking calls at wrappers
 * that time them (python/whereabouts.h). Exported hooks would reach every program, and before
 * glibc 2.34 would have nothing to forward semaphores to in one without libpthread.
 */
#ifndef SHIM_LOADER_PYTHON_WAITS_H
#define SHIM_LOADER_PYTHON_WAITS_H

#include <link.h>

/* For the objects from `first` on, which have just arrived. Needs the loader's lock. */
void python_waits_watch(const struct link_map *first);

#endif
