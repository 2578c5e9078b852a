/* The program's stderr, as far as the shim may use it: for warnings and the report. */
#ifndef SHIM_CORE_WARN_H
#define SHIM_CORE_WARN_H

/* Notes which file stderr is, so that another file that takes its number is never written to. */
void stderr_remember(void);

/* Exit has begun: keeps a copy, since exit handlers often close stderr. */
void stderr_keep_copy(void);
void stderr_drop_copy(void);

/* A descriptor for the stderr that the program started with, or for a terminal; else -1. */
int stderr_find(void);

/* Writes "gpuprof: ", the strings up to NULL and a newline, with control characters masked. */
__attribute__((sentinel)) void shim_warn(const char *first, ...);

#endif
