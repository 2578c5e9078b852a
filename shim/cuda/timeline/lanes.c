#include "cuda/timeline/lanes.h"

#include <string.h>

#include "core/clock.h"
#include "core/private.h"
#include "core/recorder.h"
#include "cuda/driver/connections.h"
#include "cuda/driver/queues.h"
#include "cuda/timeline/activity.h"
#include "cuda/timeline/marks.h"
#include "trace/trace.h"

/* A real driver blocks a launch long before this many steps wait behind marks. */
enum { MAX_KEPT = 1 << 17 };

struct kept {
    struct kept *next;
    struct step step;
};

/* A lane, with what ties it to the driver and to its device. */
struct track {
    struct activity *activity;
    unsigned queue;
    struct mark *previous;
    struct kept *oldest; /* a mark that could not be read, and the steps behind it */
    struct kept *newest;
    double unready_ns;
    bool is_pending; /* that mark has not completed */
    /* The device's idle time at the lane's latest work and mark. */
    double idle_at_work_ns;
    double idle_at_mark_ns;
    uint64_t order; /* when it last took a place among the streams that the legacy one orders */
    struct lane lane;
};

static struct {
    struct model model;
    struct track *tracks[CUDA_QUEUES];
    /* A bit for each queue. */
    uint64_t used;
    uint64_t running; /* it may be busy beyond its device's reached_ns */
    uint64_t waiting;
    uint64_t unmarked;
    struct activity *activities;
    struct kept *spare;
    uint32_t kept_made;
    double since_ns;
    double crowded_until_ns;
    uint64_t order;
    const struct track *last_ordered;
} lanes;

/* Relaxed, all: they are hints. */
static bool are_crowded;
static bool misses_idle_time;
static bool has_unseen_work;

#define EACH_TRACK(track, queues)                                                                  \
    for (uint64_t rest_ = (queues); rest_ && ((track) = lanes.tracks[__builtin_ctzll(rest_)]);     \
         rest_ &= rest_ - 1)

static uint64_t bit_of(const struct track *track)
{
    return UINT64_C(1) << track->queue;
}

static struct activity *activity_of(struct device *device)
{
    if (device && !device->activity && (device->activity = activity_new(device->record->ordinal))) {
        device->activity->next = lanes.activities;
        lanes.activities = device->activity;
    }
    return device ? device->activity : NULL;
}

/* NULL if there is no room. */
static struct track *track_for(const struct step *step)
{
    struct track *track = lanes.tracks[step->queue];
    if (!track) {
        if (!(track = lanes.tracks[step->queue] = private_alloc(sizeof *track)))
            return NULL;
        track->queue = step->queue;
        track->lane.is_empty = !__atomic_load_n(&has_unseen_work, __ATOMIC_RELAXED);
    }
    const struct context *context =
        step->kind == STEP_MARK ? step->mark->pool->context : queue_context(step->queue);
    struct activity *activity =
        context || !track->activity ? activity_of(context_device(context)) : track->activity;
    if (!activity)
        return NULL;
    track->activity = activity;
    lanes.used |= bit_of(track);
    return track;
}

static double finish_of(const struct round *round, const struct track *track)
{
    return track->is_pending ? round->now_ns : track->lane.course.finish_ns;
}

/* Until when the device is busy with its lanes other than `but`, which may be NULL. */
static double busy_until(const struct round *round, const struct activity *activity,
                         const struct track *but)
{
    double until_ns = 0;
    const struct track *track;
    EACH_TRACK(track, lanes.running)
    {
        if (track->activity != activity || track == but)
            continue;
        until_ns = later_of(until_ns, finish_of(round, track));
        if (!track->oldest && track->lane.course.finish_ns < activity->time.reached_ns)
            lanes.running &= ~bit_of(track);
    }
    return until_ns;
}

static double net_idle_ns(const struct activity *activity)
{
    return activity->time.idle_ns - activity->time.refunded_ns;
}

static void show(const struct round *round, const struct track *track, enum trace_kind kind,
                 uint32_t name, double start_ns, double end_ns, uint32_t submissions)
{
    if (!trace_is_on() || !round->thread || start_ns < lanes.since_ns)
        return;
    double ticks_per_ns = 1 / clock_ns_per_tick();
    ring_add(round->thread, kind, name,
             round->now_ticks - (uint64_t)(later_of(round->now_ns - start_ns, 0) * ticks_per_ns),
             round->now_ticks - (uint64_t)(later_of(round->now_ns - end_ns, 0) * ticks_per_ns),
             trace_place((uint32_t)track->activity->record->ordinal, track->queue, submissions));
}

static void take_findings(const struct round *round, struct track *track,
                          const struct findings *findings)
{
    struct activity *activity = track->activity;
    if (findings->was_busy)
        activity->time.refunded_ns += later_of(net_idle_ns(activity) - track->idle_at_work_ns, 0);
    double share = 1, idle_ns = later_of(net_idle_ns(activity) - track->idle_at_mark_ns, 0);
    if (findings->slack_ns > 0)
        share = earlier_of(idle_ns / findings->slack_ns, 1);
    if (busy_until(round, activity, track) == 0)
        share = 1;
    else if (findings->slack_ns <= 0)
        share = idle_ns > 0;
    activity_learn(activity, findings, share);
    track->idle_at_mark_ns = net_idle_ns(activity);

    const struct record_cuda_tally *tally = findings->measured.tally;
    if (findings->measured.submissions)
        show(round, track, tally ? TRACE_KERNEL : TRACE_STRETCH,
             tally && tally->kind != TALLY_GRAPH ? tally->subject : 0, findings->measured.start_ns,
             findings->measured.end_ns, findings->measured.submissions);
}

static void bar(struct track *track, struct findings *findings)
{
    lane_barrier(&lanes.model, &track->lane, &(struct step){.kind = STEP_BARRIER}, findings);
}

/* A queue that is never empty at a mark, as behind a barrier, goes by the clock of one that is. */
static void borrow_anchor(const struct track *track, const struct mark *mark,
                          struct mark_reading *reading)
{
    enum { FRESHER_NS = 10 * 1000 * 1000 };
    double anchored_ns = track->lane.alignment.anchored_ns + FRESHER_NS;
    const struct track *other, *best = NULL;
    EACH_TRACK(other, lanes.model.idle == IDLE_IS_LEFT_OUT || track->lane.is_empty ? 0 : lanes.used)
    {
        if (other->previous && other->activity == track->activity &&
            other->lane.alignment.anchored_ns > anchored_ns) {
            anchored_ns = other->lane.alignment.anchored_ns;
            best = other;
        }
    }
    if (best && marks_apart(best->previous, mark, &reading->from_other_ns))
        reading->other = &best->lane.alignment;
}

static bool take_mark(const struct round *round, struct track *track, const struct step *step,
                      struct findings *findings)
{
    struct mark_reading reading = {.unready_ns = track->unready_ns};
    enum mark_state state = round->may_read
                                ? mark_read(step->mark, track->previous, round->in_hand, &reading)
                                : MARK_OUT_OF_REACH;
    track->is_pending = state == MARK_PENDING;
    if (track->is_pending)
        track->unready_ns = round->now_ns;
    if (state == MARK_PENDING || state == MARK_OUT_OF_REACH)
        return false;
    mark_give_back(track->previous);
    track->previous = state == MARK_READY ? step->mark : NULL;
    track->unready_ns = 0;
    if (state == MARK_GONE) {
        mark_give_back(step->mark);
        bar(track, findings);
        return true;
    }
    /* The mark may have completed during this round. */
    reading.ready_ns = round->now_ns + (double)clock_elapsed_ns(round->now_ticks, clock_ticks());
    borrow_anchor(track, step->mark, &reading);
    lane_mark(&lanes.model, &track->lane, step, &reading, findings);
    return true;
}

/* False for a mark that cannot be read yet. */
static bool apply(const struct round *round, struct track *track, const struct step *step)
{
    struct findings findings = {0};
    struct lane *lane = &track->lane;
    lanes.running |= bit_of(track);
    if (step->kind == STEP_MARK) {
        if (!take_mark(round, track, step, &findings))
            return false;
    } else if (step->kind == STEP_WAIT) {
        lane_wait(&lanes.model, lane, step, &findings);
    } else if (step->kind == STEP_BARRIER) {
        lane_barrier(&lanes.model, lane, step, &findings);
    } else if (step->end_ns < lanes.since_ns) {
        bar(track, &findings);
    } else if (step->kind == STEP_LOSS) {
        lane_loss(&lanes.model, lane, step, &findings);
    } else {
        lane_work(&lanes.model, lane, step, &findings);
        track->idle_at_work_ns = net_idle_ns(track->activity);
        if (!(step->flags & STEP_CONFIRMS)) {
            track->activity->time.collective_ns += findings.collective_ns;
            track->activity->time.hidden.doubt_ns += findings.doubt_ns;
            return true;
        }
    }
    take_findings(round, track, &findings);
    return true;
}

static void keep(struct track *track, const struct step *step)
{
    struct kept *kept = lanes.spare;
    if (kept)
        lanes.spare = kept->next;
    else if (lanes.kept_made < MAX_KEPT && (kept = private_alloc(sizeof *kept)))
        lanes.kept_made++;
    if (!kept) {
        /* The stretch that ends next will hold work that it does not know of. */
        if (step->kind == STEP_MARK)
            mark_give_back(step->mark);
        if (track->oldest && track->newest->step.kind == STEP_WORK)
            track->newest->step = (struct step){.kind = STEP_BARRIER};
        return;
    }
    *kept = (struct kept){.step = *step};
    *(track->oldest ? &track->newest->next : &track->oldest) = kept;
    track->newest = kept;
    lanes.waiting |= bit_of(track);
}

static void hand(const struct round *round, struct track *track, const struct step *step)
{
    if (track->oldest || !apply(round, track, step))
        keep(track, step);
}

static bool is_empty(const struct track *track)
{
    return track->lane.is_empty && !track->oldest;
}

/* Holds the lane up for some or all of the work that is now in `sources`. */
static void wait_for(const struct round *round, struct track *track, uint64_t sources, bool is_for_all)
{
    struct step barrier = {.kind = STEP_BARRIER};
    bool is_needed = false;
    const struct track *source;
    EACH_TRACK(source, sources & lanes.used & ~bit_of(track))
    {
        is_needed |= !is_empty(source);
        if (is_for_all && !source->oldest && source->activity == track->activity)
            barrier.until_ns = later_of(barrier.until_ns, source->lane.course.finish_ns);
    }
    if (is_needed)
        hand(round, track, &barrier);
}

/* The lanes with which the driver orders this one, and that have taken a place since it did. */
static uint64_t ordered_before(const struct track *track)
{
    uint64_t queues = 0;
    const struct track *other;
    EACH_TRACK(other, queue_order(track->queue) == ORDER_NONE ? 0 : lanes.used)
    {
        if (other->order > track->order && queue_context(other->queue) == queue_context(track->queue) &&
            (queue_order(track->queue) == ORDER_LEGACY || queue_order(other->queue) == ORDER_LEGACY))
            queues |= bit_of(other);
    }
    return queues;
}

static void take_place(const struct round *round, struct track *track)
{
    if (lanes.last_ordered == track || queue_order(track->queue) == ORDER_NONE)
        return;
    wait_for(round, track, ordered_before(track), true);
    track->order = ++lanes.order;
    lanes.last_ordered = track;
}

static bool is_alone(const struct track *track)
{
    const struct track *other;
    EACH_TRACK(other, lanes.used & ~bit_of(track))
    {
        if (other->activity == track->activity && !is_empty(other))
            return false;
    }
    return true;
}

/* Some streams then share a connection, and a mark on one may hold up the work of another. */
static bool is_crowded(const struct round *round, const struct track *track, double now_ns)
{
    enum { CROWDED_FOR_NS = 1000 * 1000 * 1000 };
    unsigned busy = 1, most = lanes.running == bit_of(track) ? CUDA_QUEUES : connections_count();
    const struct track *other;
    if (most < CUDA_QUEUES && (unsigned)__builtin_popcountll(lanes.running) >= most) {
        EACH_TRACK(other, lanes.running & ~bit_of(track))
        {
            busy += other->activity == track->activity && finish_of(round, other) > now_ns;
        }
    }
    if (busy > most)
        lanes.crowded_until_ns = now_ns + CROWDED_FOR_NS;
    return now_ns < lanes.crowded_until_ns;
}

static void submit(const struct round *round, struct track *track, struct step *step)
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
    enum gap_cause cause = GAP_LAUNCH;
    double idle_ns = activity_submit(activity, step, busy_ns, &cause);
    if (cause != GAP_LAUNCH)
        show(round, track, TRACE_IDLE, 0, arrival_ns - idle_ns, arrival_ns, 0);
    /* Streams that share a queue, and marks that cannot be read, leave the model guessing. */
    if (track->queue == SHARED_QUEUE || (track->oldest && !track->is_pending))
        activity->time.hidden.doubt_ns += later_of(idle_ns, forecast_ns(step->tally));
}

static void take_wait(const struct round *round, struct step *step)
{
    uint64_t queues = step->context ? lanes.used : lanes.used & UINT64_C(1) << step->queue;
    uint64_t alone = 0;
    struct activity *guessed = NULL;
    struct track *track;
    /* Only a wait on a whole context covers the streams that share a queue. */
    if (!step->context && step->queue == SHARED_QUEUE)
        step->flags &= ~STEP_CONFIRMS;
    EACH_TRACK(track, queues)
    {
        const struct context *owner = queue_context(track->queue);
        if (step->context && owner != step->context && context_primary_of(owner) != step->context &&
            track->queue != SHARED_QUEUE)
            queues &= ~bit_of(track);
        else if (!is_empty(track) && is_alone(track))
            alone |= bit_of(track);
    }
    EACH_TRACK(track, queues)
    {
        if (step->flags & STEP_IS_SYNC && step->end_ns >= lanes.since_ns)
            activity_sync(track->activity, step);
        if (!(step->flags & STEP_CONFIRMS) || is_empty(track))
            continue;
        struct step own = *step;
        own.flags |= alone & bit_of(track) ? STEP_IS_ALONE : 0;
        if (track->lane.arrival_ns <= step->start_ns)
            lanes.unmarked &= ~bit_of(track);
        if (track->lane.course.is_unsure && !alone)
            guessed = track->activity;
        hand(round, track, &own);
    }
    /* With several queues, nothing says which of them made the wait last. */
    if (guessed) {
        double idle_ns = later_of(busy_until(round, guessed, NULL), step->start_ns);
        guessed->time.hidden.doubt_ns += later_of(step->end_ns - lanes.model.wake_ns - idle_ns, 0);
    }
}

void lanes_take(const struct round *round, struct step *step, unsigned source)
{
    struct track *track;
    if (step->kind == STEP_WAIT) {
        take_wait(round, step);
    } else if (step->kind == STEP_FOREIGN) {
        lanes.unmarked = 0;
        EACH_TRACK(track, lanes.used)
        {
            hand(round, track, &(struct step){.kind = STEP_BARRIER});
        }
    } else if (!(track = track_for(step))) {
        mark_give_back(step->kind == STEP_MARK ? step->mark : NULL);
    } else if (step->kind == STEP_BARRIER && source < SHARED_QUEUE) {
        wait_for(round, track, UINT64_C(1) << source, step->flags & STEP_IS_FRESH);
    } else {
        take_place(round, track);
        if (step->kind == STEP_WORK) {
            if ((is_crowded(round, track, step->end_ns) || track->queue == SHARED_QUEUE) &&
                !(step->flags & STEP_TIMED))
                hand(round, track, &(struct step){.kind = STEP_BARRIER});
            submit(round, track, step);
        } else if (step->kind == STEP_MARK) {
            /* A sample must meet the marks that the launches which it stands for would meet. */
            if (!(step->flags & STEP_TIMED))
                lanes.unmarked &= ~bit_of(track);
        }
        hand(round, track, step);
    }
}

/* Once a lane has taken one launch of a run, little can change for the others. */
void lanes_take_run(const struct round *round, unsigned queue, struct launch_run *run)
{
    for (; run->first < run->count; run->first++) {
        double end_ns = run->end_ns[run->first];
        struct track *track = lanes.tracks[queue];
        if (run->first > 0 && track && track->activity && !track->oldest && queue != SHARED_QUEUE &&
            run->end_ns[0] >= later_of(lanes.since_ns, lanes.crowded_until_ns)) {
            struct activity *activity = track->activity;
            struct findings findings = {0};
            double busy_ns = later_of(busy_until(round, activity, track), activity->time.reached_ns);
            activity_launches(activity, lane_launches(&lanes.model, &track->lane, run, busy_ns, &findings),
                              run->end_ns[run->count - 1]);
            activity->time.collective_ns += findings.collective_ns;
            track->idle_at_work_ns = net_idle_ns(activity);
            return;
        }
        struct step step = {.queue = (uint8_t)queue, .start_ns = end_ns, .end_ns = end_ns,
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
        struct track *track = track_for(step);
        if (track)
            hand(round, track, step);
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
    struct track *track;
    EACH_TRACK(track, round->may_read ? lanes.waiting : 0)
    {
        while (track->oldest && apply(round, track, &track->oldest->step)) {
            struct kept *done = track->oldest;
            track->oldest = done->next;
            done->next = lanes.spare;
            lanes.spare = done;
        }
        if (!track->oldest)
            lanes.waiting &= ~bit_of(track);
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
    struct track *track;
    EACH_TRACK(track, lanes.used)
    {
        lane_disown(&track->lane);
        track->idle_at_work_ns = track->idle_at_mark_ns = 0;
    }
}

uint64_t lanes_unmarked(void)
{
    uint64_t queues = lanes.unmarked & lanes.used & ~(UINT64_C(1) << SHARED_QUEUE);
    const struct track *track;
    EACH_TRACK(track, queues)
    {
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

void lanes_note_unseen_work(bool is_queued)
{
    if (__atomic_load_n(&has_unseen_work, __ATOMIC_RELAXED) != is_queued)
        __atomic_store_n(&has_unseen_work, is_queued, __ATOMIC_RELAXED);
}

void lanes_after_fork(void)
{
    memset(&lanes, 0, sizeof lanes);
    are_crowded = misses_idle_time = has_unseen_work = false;
}
