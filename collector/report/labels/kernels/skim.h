/* Reads a mangled name well enough for a label, where no demangler may run or none takes it. */
#ifndef REPORT_LABELS_KERNELS_SKIM_H
#define REPORT_LABELS_KERNELS_SKIM_H

#include "base/pool.h"

#define SKIM_UNKNOWN "…"

/*
 * Like a demangler's text with no return type, but a back reference is SKIM_UNKNOWN, and all after
 * an expression is left out. So time and length are linear. NULL if not even the name is clear.
 */
const char *skim_mangled(struct pool *pool, const char *name);

#endif
