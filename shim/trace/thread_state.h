/* The trace's part of a thread's buffer (core/thread.h). */
#ifndef SHIM_TRACE_THREAD_STATE_H
#define SHIM_TRACE_THREAD_STATE_H

#include <stdbool.h>

struct trace_thread {
    struct record_trace_ring *ring; /* made on the thread's first event */
    bool no_room;
};

#endif
