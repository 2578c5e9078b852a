#include "cuda/timing/marking.h"

#include "cuda/driver/captures.h"
#include "cuda/timeline/lanes.h"
#include "cuda/timeline/marks.h"
#include "cuda/timeline/timeline.h"
#include "cuda/timing/budget.h"
#include "cuda/timing/places.h"
#include "cuda/timing/plan.h"
#include "record/activity.h"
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
    /* The thread's tempo still needs to hear of a pause. */
    log->patience_ticks = clock_ticks_in(BRIEF_PAUSE_NS);
    return false;
}

bool marking_make_room(struct shim_thread *thread)
{
    struct log *log = &thread->cuda.log;
    if (log_room(log) < SUBMISSION_ENTRIES)
        timeline_replay(thread, NULL, true);
    return log_room(log) >= SUBMISSION_ENTRIES && log_resume(log);
}

void marking_bar(struct shim_thread *thread, enum step_kind kind, unsigned queue,
                 union log_detail detail)
{
    if (marking_is_on(thread) && marking_make_room(thread))
        log_step(&thread->cuda.log, kind, NULL, queue, clock_ticks(), detail);
}

bool marking_may_begin(struct call *call, CUstream stream, struct queue queue)
{
    call_show(call);
    return queue.context && !graphics_captures_are_open() && marking_make_room(call->thread) &&
           !capture_was_missed(stream);
}

struct recorded_mark marking_record(struct shim_thread *thread, CUstream stream, struct queue queue)
{
    if (marks_queued(queue.index) >= PLACES_MOST && account_device_time() != DEVICE_TIME_ALL)
        return (struct recorded_mark){0};
    CUstreamCaptureMode mode = captures_relax();
    struct recorded_mark recorded = {
        .mark = mark_take(&thread->cuda.mark_pools, context_for_own_calls(queue.context))};
    recorded.start_ticks = clock_ticks();
    if (recorded.mark && !mark_record(recorded.mark, stream, queue.index))
        recorded.mark = NULL;
    recorded.end_ticks = clock_ticks();
    captures_restore(mode);
    return recorded;
}

bool marking_log(struct shim_thread *thread, struct recorded_mark recorded, unsigned queue,
                 union log_detail detail)
{
    detail.call_ns = log_call_ns(clock_elapsed_ns(recorded.start_ticks, recorded.end_ticks));
    if (!recorded.mark ||
        !log_step(&thread->cuda.log, STEP_MARK, recorded.mark, queue, recorded.end_ticks, detail)) {
        mark_give_back(recorded.mark);
        return false;
    }
    thread->cuda.marks_logged++;
    timeline_note_mark();
    return true;
}

bool marking_put(struct shim_thread *thread, CUstream stream, struct queue queue, float weight)
{
    return marking_log(thread, marking_record(thread, stream, queue), queue.index,
                       (union log_detail){.weight = weight});
}

static void close_queue(struct call *call, unsigned index, float weight)
{
    enum { RESERVE = 4 };
    struct queue queue = {index, queue_context(index)};
    CUstream stream = queue_stream(call->thread, index);
    if (stream && queue.context && !context_is_closing(queue.context) &&
        !capture_was_missed(stream) && log_room(&call->thread->cuda.log) >= 2 &&
        budget_take(&event_budget, clock_ticks(), 1, RESERVE))
        marking_put(call->thread, stream, queue, weight);
}

/* Returns how many of `queues` it has tried. */
static unsigned close_each(struct call *call, uint64_t queues, const struct context *context,
                           float weight)
{
    unsigned count = 0;
    if (!queues || pthread_mutex_trylock(&reach_lock) != 0)
        return 0;
    /* The driver may block on a full queue, and a thread cancelled there would keep the lock. */
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    for (; queues && !captures_are_open() && !graphics_captures_are_open(); queues &= queues - 1) {
        unsigned index = (unsigned)__builtin_ctzll(queues);
        if (index != SHARED_QUEUE && (!context || context_covers(context, queue_context(index)))) {
            close_queue(call, index, weight);
            count++;
        }
    }
    pthread_mutex_unlock(&reach_lock);
    pthread_setcancelstate(cancelling, NULL);
    return count;
}

static void close_queues(struct call *call, uint64_t queues, const struct context *context,
                         float weight)
{
    enum { JUST_NOW_NS = 20000 };
    struct log *log = &call->thread->cuda.log;
    uint64_t now_ticks = call_show(call);
    /* Only a mark before a wait on all streams is sure to hold up none of them. */
    if ((lanes_are_crowded() && !context) || !budget_take(&closing_budget, now_ticks, 1, 0))
        return;
    /* What has just been submitted may be over by the end of a replay, so its mark goes first. */
    unsigned count = 0;
    uint64_t work = log_room(log) >= 2 ? log_latest_work(log) : 0;
    uint64_t latest = UINT64_C(1) << work % CUDA_QUEUES;
    if (work && clock_elapsed_ns(log->submitted_ticks, now_ticks) < JUST_NOW_NS)
        count = close_each(call, queues & latest, context, weight);
    if (count && (queues & queues_used()) == latest)
        return;
    marking_make_room(call->thread);
    count += close_each(call, queues & timeline_replay(call->thread, NULL, true), context, weight);
    if (count > 1)
        budget_take(&closing_budget, now_ticks, count - 1, 0);
}

void marking_close(struct call *call, uint64_t queues)
{
    if (log_rings() && marking_is_on(call->thread))
        close_queues(call, queues, NULL, 0);
}

uint64_t *marking_random(struct shim_thread *thread)
{
    uint64_t *random = &thread->cuda.random;
    *random = *random ? *random : clock_ticks();
    return random;
}

void marking_draw(struct call *call, uint64_t queues, const struct context *context)
{
    enum { PLENTY = 32, FIRST_DRAWS = 64, BLOCKING_NS = 50000, LEAST_STRIDE = 16 };
    struct cuda_thread *own = &call->thread->cuda;
    own->closing_skip = account_device_time() == DEVICE_TIME_SAMPLE ? 0 : INT32_MAX;
    /* Outside the window the budget does not fill, so only the first wait may draw on it. */
    if (own->closing_skip || (!call->counts && own->log.submitted_ticks <= own->waited_ticks) ||
        !log_rings() || !marking_is_on(call->thread))
        return;
    double fullness = budget_level(&closing_budget, clock_ticks()) / PLENTY;
    double chance = fullness < 1 ? fullness * fullness * fullness * fullness : 1;
    /* Waits that return at once come after the work has ended, and a mark there finds nothing. */
    double most = later_of((double)own->blocked_ns / BLOCKING_NS, 1.0 / LEAST_STRIDE);
    if (own->closing_draws == FIRST_DRAWS)
        chance = earlier_of(chance, most);
    own->closing_draws += own->closing_draws < FIRST_DRAWS;
    own->blocked_ns -= own->blocked_ns / 16;
    double drawn = draw_decide(1 - own->closing_miss, chance, marking_random(call->thread));
    float next;
    own->closing_skip = (int32_t)draw_skip(chance, &next, &own->random);
    own->closing_miss = 1 - (double)next;
    if (drawn > 0)
        close_queues(call, queues, context, (float)(1 / drawn - 1));
}

void marking_keep_off(void)
{
    pthread_mutex_lock(&reach_lock);
    pthread_mutex_unlock(&reach_lock);
}

void marking_thread_ends(struct shim_thread *thread)
{
    struct log *log = &thread->cuda.log;
    /* Losses that stayed open would spoil every later stretch of their queues. */
    if (!log->ring || !log_resume(log))
        return;
    uint64_t queues = queues_of_thread(thread);
    thread->cuda.marked_queues &= ~queues;
    for (; queues; queues &= queues - 1)
        log_step(log, STEP_END, NULL, (unsigned)__builtin_ctzll(queues), clock_ticks(),
                 (union log_detail){0});
    log->patience_ticks = 0;
}

void marking_after_fork(void)
{
    reach_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
