/*
 * The Python line behind a call. Each line has one entry in the record. The functions that are
 * not inline are only for a thread that has a `python.record`.
 */
#ifndef SHIM_PYTHON_LINES_H
#define SHIM_PYTHON_LINES_H

#include "core/thread.h"
#include "record/regions.h"

struct python_line {
    uint32_t id;
    struct record_stack *stacks[STACK_USE_COUNT]; /* stacks/ keeps its own here */
};

/* In a driver hook. NULL if it is not known. */
struct python_line *python_line_here(struct shim_thread *thread);

/* The same, for any thread. */
static inline struct python_line *python_line_if_any(struct shim_thread *thread)
{
    return __builtin_expect(thread->python.record != NULL, 0) ? python_line_here(thread) : NULL;
}

/* The same, also for any thread, but NULL too if it would take peeking. */
struct python_line *python_line_if_cheap(struct shim_thread *thread);

/* For a hook that may be in a signal handler. It takes tens of microseconds. */
struct python_line *python_line_here_warily(struct shim_thread *thread);

/*
 * In a call that the interpreter makes: the ids of up to PAUSE_CHAIN own lines, innermost first.
 * Unless `is_worth_peeking`, none while the gate is closed.
 */
size_t python_lines_here(struct shim_thread *thread, bool is_worth_peeking, uint32_t *ids);

/* Before the call, so that the line costs a busy GPU nothing, and shows if the sync never ends. */
static inline void python_before_sync(struct shim_thread *thread)
{
    if (__builtin_expect(thread->python.record != NULL, 0))
        thread->python.sync_line = python_line_here(thread);
}

/* Stores the thread's state where other threads and processes can find it. */
struct python_state python_show_state(struct shim_thread *thread);

void python_lines_after_fork(void);

#endif
