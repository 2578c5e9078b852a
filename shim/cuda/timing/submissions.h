/*
 * What goes with a submission on the general path: a kernel, graph, copy or memset is logged for
 * the timeline, and may get marks and a backtrace.
 */
#ifndef SHIM_CUDA_TIMING_SUBMISSIONS_H
#define SHIM_CUDA_TIMING_SUBMISSIONS_H

#include "cuda/driver/call.h"

/*
 * For work that is not captured, once call->launch has its queue and its tally. The tally is NULL
 * outside the window. True if the work is to be timed: call submission_mark next either way.
 */
bool submission_plan(struct call *call);
void submission_mark(struct call *call);

/*
 * After the call has succeeded, and before anything slow. `flags` are those of a copy
 * (enum step_flag). Then count it in its tally, and call submission_end.
 */
void submission_log(struct call *call, unsigned flags);
void submission_end(struct call *call);

/*
 * All of the above for a copy or a memset. `bytes` is 0 where the size is not at hand. `may_wait`
 * says that the driver may hold the host until the stream is empty.
 */
void transfer_prepare(struct call *call, enum tally_kind kind, uint64_t bytes, bool may_wait);
void transfer_done(struct call *call, unsigned flags);

#endif
