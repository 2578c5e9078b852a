/*
 * A pause: a thread submits nothing for GAP_LONG_NS or more. Its device may then stand idle, so the
 * submissions at its ends get backtraces. The one before it has to be foreseen.
 */
#ifndef SHIM_CUDA_TIMING_PAUSES_H
#define SHIM_CUDA_TIMING_PAUSES_H

#include "cuda/driver/call.h"

/* A pause of `ns` has ended. The next time, the submission or wait before it is foreseen. */
void pause_learn(struct cuda_thread *own, uint64_t now_ticks, uint64_t ns);

/*
 * Sets how long a pause must be to send the thread's next launch down the general path. A shorter
 * one goes to the site of its tally's latest that did.
 */
void pause_set_patience(struct shim_thread *thread);

/* For a submission after which a pause is foreseen: whether a mark should go behind it. */
bool pause_wants_mark(struct call *call);

/* After a wait in a Python process. `site` is the id of its backtrace, or 0. */
void pause_note_wait(struct call *call, uint32_t site);

/* Before a submission that comes `away_ns` after the thread's last. */
void pause_plan_site(struct call *call, uint64_t away_ns);

/* After it: the id of its backtrace, or 0. */
uint32_t pause_site(struct call *call);

#endif
