#include "cuda/timing/marking.h"

#include "cuda/driver/captures.h"
#include "cuda/timeline/marks.h"
#include "cuda/timeline/timeline.h"
#include "cuda/timing/budget.h"
#include "record/options.h"

/* Log entries for a submission with all that may go with it. */
enum { SUBMISSION_ENTRIES = 16 };

/*
 * Held while marking streams that the program's call does not name. Another thread might otherwise
 * destroy one, or begin to capture it, at that moment.
 */
static pthread_mutex_t reach_lock;

bool marking_is_on(struct shim_thread *thread)
{
    struct log *log = &thread->cuda.log;
    if (account_device_time() != DEVICE_TIME_OFF && (log->ring || log_open(log)))
        return true;
    log->stop = log->head;
    log->patience_ticks = thread->cuda.closing_due_ticks = UINT64_MAX;
    return false;
}

static bool make_room(struct shim_thread *thread, const struct context *in_hand)
{
    struct log *log = &thread->cuda.log;
    if (log->lost || log_room(log) < SUBMISSION_ENTRIES)
        timeline_replay(thread, in_hand, true);
    return !log->lost && log_room(log) >= SUBMISSION_ENTRIES;
}

bool marking_may_begin(struct call *call, CUstream stream, struct queue queue)
{
    call_show(call);
    return queue.context && !graphics_captures_are_open() && make_room(call->thread, NULL) &&
           !capture_was_missed(stream);
}

struct recorded_mark marking_record(struct shim_thread *thread, CUstream stream,
                                    struct context *context)
{
    CUstreamCaptureMode mode = captures_relax();
    struct recorded_mark recorded = {
        .mark = mark_take(&thread->cuda.mark_pools, context_for_own_calls(context))};
    recorded.start_ticks = clock_ticks();
    if (recorded.mark && !mark_record(recorded.mark, stream))
        recorded.mark = NULL;
    recorded.end_ticks = clock_ticks();
    captures_restore(mode);
    return recorded;
}

bool marking_log(struct shim_thread *thread, struct recorded_mark recorded, unsigned queue)
{
    union log_detail detail = {
        .call_ns = log_call_ns(clock_elapsed_ns(recorded.start_ticks, recorded.end_ticks))};
    if (!recorded.mark ||
        !log_step(&thread->cuda.log, STEP_MARK, recorded.mark, queue, recorded.end_ticks, detail)) {
        mark_give_back(recorded.mark);
        return false;
    }
    thread->cuda.marks_logged++;
    timeline_note_mark();
    return true;
}

bool marking_put(struct shim_thread *thread, CUstream stream, struct queue queue)
{
    return marking_log(thread, marking_record(thread, stream, queue.context), queue.index);
}

static void close_queue(struct call *call, unsigned index, uint64_t now_ticks)
{
    enum { RESERVE = 4 };
    struct queue queue = {index, queue_context(index)};
    CUstream stream = queue_stream(call->thread, index);
    if (stream && !capture_was_missed(stream) && log_room(&call->thread->cuda.log) >= 2 &&
        budget_take(&event_budget, now_ticks, 1, RESERVE))
        marking_put(call->thread, stream, queue);
}

void marking_close(struct call *call, uint64_t queues, const struct context *context)
{
    struct shim_thread *thread = call->thread;
    if (!log_rings() || !marking_is_on(thread))
        return;
    uint64_t now_ticks = call_show(call);
    if (!budget_take(&closing_budget, now_ticks, 1, 0)) {
        thread->cuda.closing_due_ticks = now_ticks + clock_ticks_in(closing_budget.ns_per_token / 2);
        return;
    }
    /* What this thread lost is written down after a replay, and so takes a second. */
    make_room(thread, NULL);
    queues &= timeline_replay(thread, NULL, true);
    if (!queues || pthread_mutex_trylock(&reach_lock) != 0)
        return;
    for (; queues && !captures_are_open() && !graphics_captures_are_open(); queues &= queues - 1) {
        unsigned index = (unsigned)__builtin_ctzll(queues);
        const struct context *owner = queue_context(index);
        if (owner && (!context || owner == context || context_primary_of(owner) == context))
            close_queue(call, index, now_ticks);
    }
    pthread_mutex_unlock(&reach_lock);
}

void marking_keep_off(void)
{
    pthread_mutex_lock(&reach_lock);
    pthread_mutex_unlock(&reach_lock);
}

void marking_after_fork(void)
{
    reach_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
