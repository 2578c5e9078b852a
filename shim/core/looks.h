/*
 * A process that only looks at the GPU leaves no file. In a folder with no run id, which may be a
 * whole machine's, a record stays in memory while all that writes to it is a *look*. Any other use
 * of the recorder first moves it into a file, at the same addresses.
 */
#ifndef SHIM_CORE_LOOKS_H
#define SHIM_CORE_LOOKS_H

#include <stdbool.h>

/* Stored with release order once the record is where it stays. */
extern bool looks_over __attribute__((visibility("hidden")));
extern __thread unsigned look_depth
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Whether GPUPROF_DIR is set and GPUPROF_RUN_ID is not. */
bool looks_leave_no_file(void);

static inline bool looks_are_over(void)
{
    return __atomic_load_n(&looks_over, __ATOMIC_ACQUIRE);
}

__attribute__((cold)) void look_enter(void);
__attribute__((cold)) void look_leave(void);
__attribute__((cold)) void looks_end(void);

/* Looks may nest. A move waits for other threads' looks, so make no call that may block in one. */
static inline void look_begin(void)
{
    if (!looks_are_over() || look_depth)
        look_enter();
}

static inline void look_end(void)
{
    if (look_depth)
        look_leave();
}

/* The process has done more than look: its record gets a file, and keeps it. */
static inline void looks_keep_record(void)
{
    if (!looks_are_over())
        looks_end();
}

static inline void looks_keep_unless_looking(void)
{
    if (!looks_are_over() && !look_depth)
        looks_end();
}

/* Counts the threads that may be waiting. The record has a file while there is one. */
void looks_count_waiters(int change);

/* Whether a record that is made now gets a file at once. */
bool looks_want_file(void);

/* Once the header has the end. Only a process that `has_failed` keeps the file of a waiter. */
void looks_finish(bool has_failed);

void looks_after_fork(void);

#endif
