/*
 * The timeline: replays the threads' logs, in the order of time, through the lanes. Whichever
 * thread is in a hook does it for all. Its lock is held across the shim's own reading of events,
 * never across a call that queues anything.
 */
#ifndef SHIM_CUDA_TIMELINE_TIMELINE_H
#define SHIM_CUDA_TIMELINE_TIMELINE_H

#include "cuda/driver/contexts.h"

/*
 * `in_hand` is a context that the program's call names, so that this thread may use it even if it
 * is green; or NULL. Unless it `insists`, it leaves the replay to a thread that is already at it.
 * Returns lanes_unmarked, or 0 if it did not replay.
 */
uint64_t timeline_replay(struct shim_thread *thread, const struct context *in_hand, bool insists);

/* Whether marks are unread. The middle state lets a replay see that one was logged meanwhile. */
enum unread_marks { MARKS_NONE, MARKS_KNOWN, MARKS_NEW };

extern enum unread_marks timeline_marks __attribute__((visibility("hidden")));

/* Whether marks may be unread. Relaxed: the program orders a launch and the wait for it. */
static inline bool timeline_awaits_marks(void)
{
    return __atomic_load_n(&timeline_marks, __ATOMIC_RELAXED) != MARKS_NONE;
}

/* After a mark has been logged. */
void timeline_note_mark(void);

/* Around a call that may destroy the context, and so its events. */
void timeline_suspend(struct context *context);
void timeline_resume(struct context *context, bool destroyed);

/* At the process's end: replays what needs no driver call. Safe in a signal handler. */
void timeline_finish(void);

/* After a reset. It takes no lock. */
void timeline_restart(void);

void timeline_after_fork(void);

/* After a wait: lets it go without a replay, if one read every mark less than `most_ns` ago. */
bool timeline_defer(uint64_t now_ticks, uint64_t most_ns);

#endif
