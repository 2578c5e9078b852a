#include "cuda/timeline/lanes.h"

#include <string.h>

#include "core/recorder.h"
#include "cuda/timeline/marks.h"
#include "cuda/timeline/order.h"

/* Relaxed, both: they are hints. */
static bool are_crowded;
static bool misses_idle_time;

static void submit(const struct round *round, struct lane_track *track, struct step *step)
{
    lanes.unmarked = step->flags & STEP_CONFIRMS ? lanes.unmarked & ~bit_of(track)
                                                 : lanes.unmarked | bit_of(track);
    if (step->flags & STEP_CONFIRMS && is_alone(track))
        step->flags |= STEP_IS_ALONE;
    if (step->end_ns < lanes.since_ns)
        return;
    struct activity *activity = track->activity;
    double arrival_ns = step_arrival_ns(step), busy_ns = finish_of(round, track);
    if (busy_ns < arrival_ns && lanes.running != bit_of(track))
        busy_ns = later_of(busy_ns, busy_until(round, activity, track));
    /* What holds the pending mark up may not be work at all. */
    if (busy_ns == round->now_ns && track->lane.stretch.is_opaque)
        activity->time.hidden.doubt_ns += later_of(
            arrival_ns - later_of(track->lane.course.finish_ns, activity->time.reached_ns), 0);
    enum gap_cause cause = GAP_LAUNCH;
    double idle_ns = activity_submit(activity, step, busy_ns, &cause);
    if (cause != GAP_LAUNCH)
        track_show(round, track, TRACE_IDLE, 0, arrival_ns - idle_ns, arrival_ns, 0);
    /* Streams that share a queue, and marks that cannot be read, leave the model guessing. */
    if (track->queue == SHARED_QUEUE || (track->oldest && !track->is_pending))
        activity->time.hidden.doubt_ns += later_of(idle_ns, forecast_ns(step->tally));
}

static void take_wait(const struct round *round, struct step *step)
{
    uint64_t queues = step->context ? lanes.used : lanes.used & UINT64_C(1) << step->queue;
    uint64_t alone = 0;
    uint32_t checks = 0;
    double until_ns = 0;
    struct activity *guessed = NULL;
    struct lane_track *track;
    /* Only a wait on a whole context covers the streams that share a queue. */
    if (!step->context && step->queue == SHARED_QUEUE)
        step->flags &= ~STEP_CONFIRMS;
    EACH_TRACK (track, queues) {
        if (step->context && !context_covers(step->context, queue_context(track->queue)) &&
            track->queue != SHARED_QUEUE)
            queues &= ~bit_of(track);
        else if (!is_empty(track) && is_alone(track))
            alone |= bit_of(track);
        checks += queues & bit_of(track) && track->lane.check.weight > 0;
    }
    lanes.model.other_checks = checks ? checks - 1 : 0;
    EACH_TRACK (track, queues) {
        if (step->flags & STEP_IS_SYNC && step->end_ns >= lanes.since_ns)
            activity_sync(track->activity, step);
        if (!(step->flags & STEP_CONFIRMS) || is_empty(track))
            continue;
        struct step own = *step;
        own.flags |= alone & bit_of(track) ? STEP_IS_ALONE : 0;
        if (!alone && (queues & (queues - 1)))
            own.until_ns = until_ns =
                until_ns ? until_ns : busy_until(round, track->activity, NULL);
        if (track->lane.arrival_ns <= step->start_ns)
            lanes.unmarked &= ~bit_of(track);
        if ((track->lane.course.is_unsure || step->end_ns < lanes.crowded_until_ns) && !alone)
            guessed = track->activity;
        track_hand(round, track, &own);
    }
    lanes.model.other_checks = 0;
    /* With several queues, nothing says which of them made the wait last. */
    if (guessed) {
        double idle_ns = later_of(busy_until(round, guessed, NULL), step->start_ns);
        guessed->time.hidden.doubt_ns += later_of(step->end_ns - lanes.model.wake_ns - idle_ns, 0);
    }
}

void lanes_take(const struct round *round, struct step *step, unsigned source)
{
    struct lane_track *track;
    if (step->kind == STEP_WAIT) {
        take_wait(round, step);
    } else if (step->kind == STEP_END) {
        lanes.unmarked &= ~(UINT64_C(1) << step->queue);
        EACH_TRACK (track, lanes.used & UINT64_C(1) << step->queue) {
            track_hand(round, track, step);
        }
    } else if (!(track = track_for(step))) {
        mark_give_back(step->kind == STEP_MARK ? step->mark : NULL);
    } else if (step->kind == STEP_BARRIER && source < SHARED_QUEUE) {
        wait_for(round, track, UINT64_C(1) << source, step->flags & STEP_IS_FRESH);
    } else {
        take_place(round, track);
        if (step->kind == STEP_WORK) {
            bool may_be_held =
                is_crowded(round, track, step->end_ns) && has_mark_ahead(track, step->end_ns);
            if ((may_be_held || track->queue == SHARED_QUEUE) && !(step->flags & STEP_TIMED))
                track_hand(round, track,
                           &(struct step){.kind = STEP_BARRIER, .flags = STEP_IS_POSSIBLE});
            submit(round, track, step);
        } else if (step->kind != STEP_BARRIER && !(step->flags & STEP_TIMED)) {
            /* A sample must meet the marks that the launches which it stands for would meet. */
            lanes.unmarked &= ~bit_of(track);
        }
        track_hand(round, track, step);
    }
}

/* Once a lane has taken one launch of a run, little can change for the others. */
void lanes_take_run(const struct round *round, unsigned queue, struct launch_run *run)
{
    for (; run->first < run->count; run->first++) {
        double end_ns = run->end_ns[run->first];
        struct lane_track *track = lanes.tracks[queue];
        if (run->first > 0 && track && track->activity && !track->oldest && !track->has_dropped &&
            queue != SHARED_QUEUE &&
            run->end_ns[0] >= later_of(lanes.since_ns, lanes.crowded_until_ns)) {
            struct activity *activity = track->activity;
            struct findings findings = {0};
            double busy_ns =
                later_of(busy_until(round, activity, track), activity->time.reached_ns);
            struct short_gaps gaps[TALLY_KINDS] = {0};
            lane_launches(&lanes.model, &track->lane, run, busy_ns, gaps, &findings);
            activity_launches(activity, gaps, run->end_ns[run->count - 1]);
            activity->time.collective_ns += findings.collective_ns;
            track->idle_at_work_ns = net_idle_ns(activity);
            return;
        }
        struct step step = {.queue = (uint8_t)queue,
                            .flags = run->flags,
                            .start_ns = end_ns,
                            .end_ns = end_ns,
                            .tally = run->tallies[run->first]};
        lanes_take(round, &step, CUDA_QUEUES);
    }
}

void lanes_take_loss(const struct round *round, struct step *step, uint64_t queues, uint64_t count)
{
    if (step->end_ns >= lanes.since_ns)
        lanes.model.stretches->lost += count;
    lanes.unmarked |= queues;
    for (; queues; queues &= queues - 1) {
        step->queue = (uint8_t)__builtin_ctzll(queues);
        struct lane_track *track = track_for(step);
        if (track)
            track_hand(round, track, step);
    }
}

void lanes_take_closed(const struct round *round, double ns)
{
    for (struct activity *activity = lanes.activities; activity; activity = activity->next) {
        if (activity->time.closed_ns == 0)
            activity->time.own_end_ns =
                later_of(busy_until(round, activity, NULL), activity->time.reached_ns);
        activity->time.closed_ns += ns;
    }
}

bool lanes_begin(const struct round *round)
{
    if (!lanes.model.stretches) {
        if (!(lanes.model.stretches = recorder_alloc(sizeof *lanes.model.stretches)))
            return false;
        recorder_publish(lanes.model.stretches, RECORD_CUDA_STRETCHES,
                         offsetof(struct record_cuda_stretches, mixed));
    }
    activities_align(round->now_ticks, round->now_ns);
    struct lane_track *track;
    EACH_TRACK (track, round->may_read ? lanes.waiting : 0) {
        track_resume(round, track);
    }
    return true;
}

void lanes_end(const struct round *round)
{
    for (struct activity *activity = lanes.activities; activity; activity = activity->next)
        activity_store(activity, earlier_of(busy_until(round, activity, NULL), round->now_ns));
    __atomic_store_n(&are_crowded, round->now_ns < lanes.crowded_until_ns, __ATOMIC_RELAXED);
    __atomic_store_n(&misses_idle_time, lanes.model.idle == IDLE_IS_LEFT_OUT, __ATOMIC_RELAXED);
}

void lanes_reset(double since_ns)
{
    lanes.since_ns = since_ns;
    for (struct activity *activity = lanes.activities; activity; activity = activity->next)
        activity->time = (struct activity_time){0};
    struct lane_track *track;
    EACH_TRACK (track, lanes.used) {
        lane_disown(&track->lane);
        track->idle_at_work_ns = track->idle_at_mark_ns = 0;
    }
}

uint64_t lanes_unmarked(void)
{
    uint64_t queues = lanes.unmarked & lanes.used & ~(UINT64_C(1) << SHARED_QUEUE);
    const struct lane_track *track;
    EACH_TRACK (track, queues) {
        if (ordered_before(track))
            queues &= ~bit_of(track);
    }
    return queues;
}

bool lanes_are_waiting(void)
{
    return lanes.waiting != 0;
}

bool lanes_are_crowded(void)
{
    return __atomic_load_n(&are_crowded, __ATOMIC_RELAXED);
}

bool lanes_miss_idle_time(void)
{
    return __atomic_load_n(&misses_idle_time, __ATOMIC_RELAXED);
}

void lanes_after_fork(void)
{
    memset(&lanes, 0, sizeof lanes);
    are_crowded = misses_idle_time = false;
    activities_after_fork();
}
