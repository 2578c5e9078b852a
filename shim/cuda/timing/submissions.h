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

#endif
