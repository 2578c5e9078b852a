/* Where the shim records its marks (timeline/marks.h), and what makes that safe. */
#ifndef SHIM_CUDA_TIMING_MARKING_H
#define SHIM_CUDA_TIMING_MARKING_H

#include "cuda/driver/call.h"

/* Whether the thread logs its steps. Gives it a log if it should have one. */
bool marking_is_on(struct shim_thread *thread);

/* False if the thread's log has no room for a few steps, even after a replay. */
bool marking_make_room(struct shim_thread *thread);

/* Logs what holds a queue up: `kind` is STEP_BARRIER or one of the two after it. */
void marking_bar(struct shim_thread *thread, enum step_kind kind, unsigned queue,
                 union log_detail detail);

/*
 * Whether the program's call is about to queue work on `stream`, so that marks may go beside it.
 * If so there is room in the log for a few steps.
 */
bool marking_may_begin(struct call *call, CUstream stream, struct queue queue);

/* Records and logs a mark, with the weight of its step. False if there is none to be had. */
bool marking_put(struct shim_thread *thread, CUstream stream, struct queue queue, float weight);

/* The same in two steps, so that the mark can follow a submission closely and be logged after it.
 */
struct recorded_mark {
    struct mark *mark; /* NULL if there is none */
    uint64_t start_ticks;
    uint64_t end_ticks;
};
struct recorded_mark marking_record(struct shim_thread *thread, CUstream stream,
                                    struct queue queue);
bool marking_log(struct shim_thread *thread, struct recorded_mark recorded, unsigned queue,
                 union log_detail detail);

/* Call it once for each wait: whether its turn for marking_draw has come. */
static inline bool marking_is_due(struct shim_thread *thread)
{
    return __builtin_expect(--thread->cuda.closing_skip < 0, 0);
}

/* After a call that may have waited for the device. */
static inline void marking_note_wait(struct shim_thread *thread, uint64_t ns)
{
    if (__builtin_expect(ns > thread->cuda.blocked_ns, 0))
        thread->cuda.blocked_ns = ns;
}

/*
 * Ends the stretches of `queues` (a bit each) with a mark, before the host waits for them. With a
 * `context`, only those of its queues. The first does so by a chance that fits the budget, and the
 * second whenever that allows.
 */
void marking_draw(struct call *call, uint64_t queues, const struct context *context);
void marking_close(struct call *call, uint64_t queues);

/* The thread's source of chance. */
uint64_t *marking_random(struct shim_thread *thread);

/* Returns once no thread is marking a stream that the program's call did not name. */
void marking_keep_off(void);

/* Its per-thread streams end with it, though its buffer keeps their queues. It takes no lock. */
void marking_thread_ends(struct shim_thread *thread);

void marking_after_fork(void);

#endif
