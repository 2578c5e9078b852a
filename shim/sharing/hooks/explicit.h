/*
 * Phases that the program marks itself, through the C API. While one is open, nothing that its
 * thread does is counted by inference. With the shim disabled these do nothing.
 */
#ifndef SHIM_SHARING_HOOKS_EXPLICIT_H
#define SHIM_SHARING_HOOKS_EXPLICIT_H

#include "record/sharing.h"

/* `phase` is an enum sharing_phase; any other value does nothing, as does an end with no begin. */
void sharing_phase_begin(int phase);
void sharing_phase_end(int phase);

void sharing_finish_op(void);

/* The time of all six phases in this process, marked or inferred. */
uint64_t sharing_total_ns(void);

#endif
