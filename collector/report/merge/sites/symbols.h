/*
 * Names the functions in backtraces from the ELF files' own symbol tables. It may run inside the
 * program, in a signal handler, so it makes bare system calls, which reach no hook.
 */
#ifndef REPORT_MERGE_SITES_SYMBOLS_H
#define REPORT_MERGE_SITES_SYMBOLS_H

#include "report/profile/regions.h"

/*
 * Sets `function` in each of `frames` (struct profile_frame) that has a symbol in its object's
 * file. Returns how many files were gone, or had changed since the program ran.
 */
size_t name_frames(struct pool *pool, struct list *frames);

#endif
