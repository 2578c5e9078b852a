/* The timing of a copy or a memset: all of submissions.h, or a quick launch's one entry. */
#ifndef SHIM_CUDA_TIMING_TRANSFERS_H
#define SHIM_CUDA_TIMING_TRANSFERS_H

#include "cuda/driver/call.h"

/*
 * `bytes` is 0 where the size is not at hand. `may_wait` says that the driver may hold the host
 * until the stream is empty.
 */
void transfer_prepare(struct call *call, enum tally_kind kind, uint64_t bytes, bool may_wait);

/* After the call has succeeded. `flags` are of enum step_flag. */
void transfer_done(struct call *call, unsigned flags);

#endif
