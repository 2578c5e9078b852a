/* A pool of pinned blocks grows with how far its user gets ahead, which the scheduler decides. */
#ifndef COMMAND_GATE_BASELINE_COUNTS_PINNED_H
#define COMMAND_GATE_BASELINE_COUNTS_PINNED_H

#include "command/gate/baseline/counts/aside.h"

/* Sets aside the job's pinned memory, as far as a deeper pool or other tests explain it. */
void pinned_align(struct aside *aside, const struct side sides[SIDES], const struct subject *job,
                  bool is_rearranged);

#endif
