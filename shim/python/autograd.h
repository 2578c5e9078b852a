/*
 * PyTorch runs a backward pass on threads of its own, while the thread that asked for it waits.
 * No other thread's work is put down to a second thread's line: that thread may have moved on.
 */
#ifndef SHIM_PYTHON_AUTOGRAD_H
#define SHIM_PYTHON_AUTOGRAD_H

#include "base/python/view.h"
#include "core/thread.h"

/* For the caller's own buffer. */
bool autograd_runs_on(struct shim_thread *thread);

/* Whether that thread's innermost frame is the one that calls autograd's engine. */
bool autograd_is_called_by(const struct python_view *view, struct python_state state);

enum { AUTOGRAD_MOST_CALLERS = 16 };

/* The other threads for which that holds, by peek. None, if they cannot all be found. */
size_t autograd_callers(const struct python_view *view, struct python_state own,
                        struct python_state *callers);

#endif
