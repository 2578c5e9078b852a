#include "cuda/timing/submissions.h"

#include "core/window.h"
#include "cuda/driver/connections.h"
#include "cuda/driver/pass.h"
#include "cuda/timeline/lanes.h"
#include "cuda/timeline/marks.h"
#include "cuda/timeline/timeline.h"
#include "cuda/timing/budget.h"
#include "cuda/timing/marking.h"
#include "cuda/timing/pauses.h"
#include "cuda/timing/places.h"
#include "cuda/timing/plan.h"
#include "record/activity.h"
#include "record/options.h"

enum {
    /* Events that samples leave for a tally's first launch, and that those leave for stretches. */
    SAMPLE_RESERVE = 32,
    FIRST_RESERVE = 16,
    /* A mark on an empty queue aligns the clocks. One after a pause, this often, keeps them so. */
    ANCHOR_NS = 10 * 1000 * 1000,
    /* Two marks in a row, once in so many, ask again whether events see idle time. */
    PROBE_MARKS = 256,
    /* Where a mark may hold up another stream, or the thread is hurried, samples are this rare. */
    CROWDED_STRIDE = 64,
    HURRIED_STRIDE = 2048,
    /* A replay is due at a tally's first launches, after so many marks, and at least this often. */
    FIRST_READINGS = 4,
    REPLAY_MARKS = 16,
    REPLAY_NS = 8 * 1000 * 1000,
};

static CUstream stream_of(const struct call *call)
{
    return stream_meant(call->stream, call->per_thread);
}

/*
 * Outside the window. The stretch is closed first, or it would measure this work too. One step
 * stands for all such work in a queue, until the next wait or opening.
 */
static void pass_by(struct call *call)
{
    struct shim_thread *thread = call->thread;
    struct cuda_thread *own = &thread->cuda;
    if (!marking_is_on(thread))
        return;
    uint64_t since = window_openings() + queues_stamp_launch() + queues_freed();
    unsigned index = pass_stays_good(thread) ? queue_index_of(thread, stream_of(call), false)
                                             : queue_of(thread, stream_of(call)).index;
    uint64_t queue = UINT64_C(1) << index;
    if (own->passed_since != since)
        own->passed_queues = 0;
    if (own->passed_queues & queue)
        return;
    own->passed_since = since;
    own->passed_queues |= queue;
    if (own->marked_queues & queue)
        marking_close(call, queue);
    own->marked_queues &= ~queue;
    marking_bar(thread, STEP_FOREIGN, index, (union log_detail){0});
}

static void note_window(struct cuda_thread *own, uint64_t now_ticks)
{
    uint64_t closed_ticks = own->open_window & WINDOW_TICKS_MASK;
    if (closed_ticks != own->closed_ticks &&
        log_step(&own->log, STEP_WINDOW, NULL, 0, now_ticks,
                 (union log_detail){.closed_ticks = closed_ticks}))
        own->closed_ticks = closed_ticks;
}

/* Before the submission, so that it delays nothing that a sample is compared with. */
static void replay_if_due(struct shim_thread *thread, const struct launching *launch,
                          uint64_t now_ticks)
{
    const struct record_cuda_tally *tally = launch->tally;
    /* One more stream may be one too many for the connections, which only a replay can tell. */
    bool may_crowd = !(thread->cuda.marked_queues >> launch->queue.index & 1) &&
                     queues_used() >> connections_count();
    struct log *log = &thread->cuda.log;
    bool has_marked = thread->cuda.marks_logged - thread->cuda.marks_at_replay >= REPLAY_MARKS &&
                      account_device_time() == DEVICE_TIME_SAMPLE;
    if (has_marked)
        thread->cuda.marks_at_replay = thread->cuda.marks_logged;
    bool is_asked = log->patience_ticks == 0;
    pause_set_patience(thread);
    if (clock_elapsed_ns(log->replayed_ticks, now_ticks) >= REPLAY_NS + budget_delay_ns() ||
        may_crowd || has_marked ||
        (tally->launches - 1 < FIRST_READINGS && timeline_awaits_marks()) ||
        (is_asked && log_room(log) <= LOG_ENTRIES / 2))
        timeline_replay(thread, NULL, log_room(log) <= LOG_ENTRIES / 4);
    if (log->is_hurried)
        log_check_pace(log, now_ticks);
    if (log->lost && !log->is_hurried)
        marking_make_room(thread);
}

static bool draw_sample(struct call *call, uint64_t now_ticks)
{
    struct launching *launch = &call->launch;
    if (account_device_time() == DEVICE_TIME_ALL)
        return true;
    if (!plan_is_due(launch->tally))
        return false;
    uint32_t marks = marks_queued(launch->queue.index);
    bool is_first = plan_is_first(launch->tally);
    if (is_first && !places_fit_sample(marks)) {
        plan_put_off_first(launch->tally);
        return false;
    }
    launch->chance = (float)plan_chance(launch->tally, budget_level(&event_budget, now_ticks),
                                        budget_is_settled());
    float stride = call->thread->cuda.log.is_hurried ? HURRIED_STRIDE
                   : lanes_are_crowded()             ? CROWDED_STRIDE
                                                     : 1;
    if (launch->tally->launches >= FIRST_READINGS && launch->chance > 1 / stride)
        launch->chance = 1 / stride;
    double chance = launch->chance;
    if (!is_first)
        chance = earlier_of(chance, places_chance(marks));
    chance = plan_decide(launch->tally, chance, marking_random(call->thread));
    unsigned reserve = is_first ? FIRST_RESERVE : SAMPLE_RESERVE;
    if (chance <= 0 || !places_fit_sample(marks) ||
        !budget_take(&event_budget, now_ticks, 2, reserve))
        return false;
    launch->weight = (float)(1 / chance - 1);
    return true;
}

static bool opens_stretch(struct cuda_thread *own, unsigned queue, uint64_t away_ns,
                          uint64_t now_ticks)
{
    if (own->queues_freed != queues_freed()) {
        own->queues_freed = queues_freed();
        own->marked_queues = 0;
    }
    if (own->marked_queues >> queue & 1 &&
        (away_ns < GAP_LONG_NS ||
         clock_elapsed_ns(own->anchor_ticks, now_ticks) < ANCHOR_NS + budget_delay_ns()))
        return false;
    own->marked_queues |= UINT64_C(1) << queue;
    own->anchor_ticks = now_ticks;
    return true;
}

static bool spend_on_stretch(struct cuda_thread *own, unsigned queue, uint64_t now_ticks)
{
    if (!places_fit_cut(marks_queued(queue), own->marks_logged - own->marks_at_cut) ||
        lanes_are_crowded() || !budget_take(&closing_budget, now_ticks, 1, 0) ||
        !budget_take(&event_budget, now_ticks, 1, 0))
        return false;
    own->marks_at_cut = own->marks_logged;
    return true;
}

bool submission_plan(struct call *call)
{
    struct launching *launch = &call->launch;
    struct cuda_thread *own = &call->thread->cuda;
    uint64_t window = window_load();
    if (window_word_is_open(window))
        own->open_window = window;
    if (!call->counts)
        pass_by(call);
    if (!launch->tally || !marking_is_on(call->thread))
        return false;
    launch->is_logged = true;
    uint64_t now_ticks = clock_ticks();
    uint64_t away_ns = clock_elapsed_ns(own->log.submitted_ticks, now_ticks);
    if (away_ns >= GAP_LONG_NS)
        pause_learn(own, now_ticks, away_ns);
    replay_if_due(call->thread, launch, now_ticks);
    note_window(own, now_ticks);

    launch->pauses = plan_expects_pause(launch->tally);
    pause_plan_site(call, away_ns);
    if (launch->tally->kind >= TALLY_COPY && copy_connections_are_few()) {
        launch->pauses = false;
        return false;
    }
    launch->is_timed = draw_sample(call, now_ticks);
    launch->opens = opens_stretch(own, launch->queue.index, away_ns, now_ticks) &&
                    !launch->is_timed && spend_on_stretch(own, launch->queue.index, now_ticks);
    launch->pauses = launch->pauses && (!launch->is_timed || launch->weight > 0) &&
                     pause_wants_mark(call) &&
                     spend_on_stretch(own, launch->queue.index, now_ticks);
    return launch->is_timed;
}

static bool probes(struct cuda_thread *own)
{
    if (own->marks_logged < own->probe_at)
        return false;
    own->probe_at = own->marks_logged + PROBE_MARKS;
    return (own->marks_logged == 0 || lanes_miss_idle_time()) &&
           budget_take(&event_budget, clock_ticks(), 1, 0);
}

void submission_mark(struct call *call)
{
    struct launching *launch = &call->launch;
    struct shim_thread *thread = call->thread;
    if (!launch->is_timed && !launch->opens && !launch->pauses)
        return;
    bool is_good = marking_may_begin(call, stream_of(call), launch->queue);
    if (is_good && (launch->is_timed || launch->opens))
        is_good =
            (!probes(&thread->cuda) || marking_put(thread, stream_of(call), launch->queue, 0)) &&
            marking_put(thread, stream_of(call), launch->queue, 0);
    launch->is_timed &= is_good;
    launch->pauses &= is_good;
}

void submission_log(struct call *call, unsigned flags)
{
    bool is_done = flags & STEP_CONFIRMS;
    const struct launching *launch = &call->launch;
    struct shim_thread *thread = call->thread;
    struct log *log = &thread->cuda.log;
    if (!launch->is_logged) {
        if (call->counts && !call->captured)
            log->submitted_ticks = call->end_ticks;
        return;
    }
    /* A mark behind a blocking copy would leave the queue busy where the program knows it empty. */
    struct recorded_mark mark = {0};
    if ((launch->is_timed || launch->pauses) && !is_done)
        mark = marking_record(thread, stream_of(call), launch->queue);

    union log_detail detail = {
        .call_ns = log_call_ns(clock_elapsed_ns(call->start_ticks, call->end_ticks)),
        .stack = pause_site(call),
        .weight = launch->weight,
        .flags = flags | (launch->is_timed && mark.mark ? STEP_TIMED : 0),
    };
    log->submitted_ticks = call->end_ticks;
    if ((log->is_hurried && !launch->is_timed && !launch->pauses) ||
        !log_step(log, STEP_WORK, launch->tally, launch->queue.index, call->end_ticks, detail))
        log_lose(log, launch->queue.index);
    if (mark.mark)
        marking_log(thread, mark, launch->queue.index,
                    (union log_detail){.flags = launch->weight > 0 ? STEP_TIMED : 0});
    /* As in lanes.c, a sample must meet the mark that an untimed launch would have had. */
    if (mark.mark && launch->is_timed && launch->pauses)
        marking_put(thread, stream_of(call), launch->queue, 0);
    thread->cuda.marked_work = is_done ? 0 : (uintptr_t)launch->tally;
    thread->cuda.marked_end = log->head;
}

void submission_end(struct call *call)
{
    struct launching *launch = &call->launch;
    if (launch->chance > 0)
        plan_draw(launch->tally, launch->chance, marking_random(call->thread));
}
