/* Stream captures. Open ones are counted, so that with none no call has to ask the driver. */
#ifndef SHIM_CUDA_DRIVER_CAPTURES_H
#define SHIM_CUDA_DRIVER_CAPTURES_H

#include "cuda/driver/driver.h"

bool captures_are_open(void);

/* Whether work on `stream` would go into a capture, or break one. */
bool capture_includes(CUstream stream);

/* For a stream that capture_includes has cleared: a newer driver may have ways that have no hook.
 */
bool capture_was_missed(CUstream stream);

/* Before the call that begins a capture, and after the one that ends it. */
void captures_count_in(void);
void captures_count_out(void);

/*
 * The shim's own calls stand between these two, or one of them could break another thread's
 * capture. That one may begin at any moment, so this does not depend on the count.
 */
CUstreamCaptureMode captures_relax(void);
void captures_restore(CUstreamCaptureMode mode);

void captures_forget(void);

#endif
