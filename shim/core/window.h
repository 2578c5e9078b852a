/*
 * The window: the part of the run that is counted. It covers all threads and, with GPUPROF_DIR, all
 * processes of the run on this host. It is open while any of them holds it open.
 */
#ifndef SHIM_CORE_WINDOW_H
#define SHIM_CORE_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#include "record/regions_window.h"

extern struct window_state *window_state __attribute__((visibility("hidden")));

/* Relaxed: a call that races with a change of the window may fall on either side of it. */
static inline uint64_t window_load(void)
{
    return __atomic_load_n(&__atomic_load_n(&window_state, __ATOMIC_RELAXED)->word,
                           __ATOMIC_RELAXED);
}

/* Meaningful once the record is open, as it is whenever the caller has a thread buffer. */
static inline bool window_is_open(void)
{
    return __builtin_expect(window_word_is_open(window_load()), 1);
}

static inline uint64_t window_openings(void)
{
    return __atomic_load_n(&__atomic_load_n(&window_state, __ATOMIC_RELAXED)->openings,
                           __ATOMIC_RELAXED);
}

/* For cuProfilerStart and cuProfilerStop, with or without a driver. They check the options. */
void window_profiler_start(void);
void window_profiler_stop(void);

/* For the API, which is obeyed whatever GPUPROF_WINDOW says. */
void window_start(void);
void window_stop(void);

/* A region that GPUPROF_WINDOW names begins or ends. */
void window_hold(void);
void window_release(void);

/* Updates the record's copy of the window's state. */
void window_note(void);

/* After a reset: the window's open time counts from now. */
void window_restart(void);

#endif
