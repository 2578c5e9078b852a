#include "cuda/timeline/tracks.h"

#include "core/clock.h"
#include "core/missed.h"
#include "core/private.h"
#include "cuda/timeline/marks.h"
#include "cuda/timeline/trends.h"
#include "trace/trace.h"

struct all_lanes lanes;

/* A real driver blocks a launch long before this many steps wait behind marks. */
enum { MAX_KEPT = 1 << 17 };

static struct activity *activity_of(struct device *device)
{
    if (device && !device->activity && (device->activity = activity_new(device->record->ordinal))) {
        device->activity->next = lanes.activities;
        lanes.activities = device->activity;
    }
    return device ? device->activity : NULL;
}

/* The shared queue has no context of its own. NULL if none uses it. */
static const struct context *guess_context(const struct step *step)
{
    const struct context *guess = NULL;
    for (const struct context *user = context_list(); user; user = user->next) {
        if (!context_handle(user) || !__atomic_load_n(&user->uses_shared_queue, __ATOMIC_RELAXED))
            continue;
        if (guess && guess->device != user->device && step->kind == STEP_WORK) {
            missed_add(RECORD_MISSED_DETAIL,
                       "submissions to streams beyond the first 63, which may be in another "
                       "device's busy time",
                       1);
            break;
        }
        guess = user;
    }
    return guess;
}

struct lane_track *track_for(const struct step *step)
{
    struct lane_track *track = lanes.tracks[step->queue];
    if (!lanes.used)
        lanes.model.first_ns = step->end_ns;
    if (!track) {
        if (!(track = lanes.tracks[step->queue] = private_alloc(sizeof *track)))
            return NULL;
        track->queue = step->queue;
        track->lane.is_empty = true;
    }
    const struct context *context =
        step->kind == STEP_MARK ? step->mark->pool->context : queue_context(step->queue);
    if (!context && step->queue == SHARED_QUEUE)
        context = guess_context(step);
    struct activity *activity =
        context || !track->activity ? activity_of(context_device(context)) : track->activity;
    if (!activity)
        return NULL;
    track->activity = activity;
    lanes.used |= bit_of(track);
    return track;
}

double busy_until(const struct round *round, const struct activity *activity,
                  const struct lane_track *but)
{
    double until_ns = 0;
    const struct lane_track *track;
    EACH_TRACK (track, lanes.running) {
        if (track->activity != activity || track == but)
            continue;
        until_ns = later_of(until_ns, finish_of(round, track));
        if (!track->oldest && track->lane.course.finish_ns < activity->time.reached_ns)
            lanes.running &= ~bit_of(track);
    }
    return until_ns;
}

void track_show(const struct round *round, const struct lane_track *track, enum trace_kind kind,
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

static void take_findings(const struct round *round, struct lane_track *track,
                          const struct findings *findings)
{
    struct activity *activity = track->activity;
    double idle_since_work_ns = later_of(net_idle_ns(activity) - track->idle_at_work_ns, 0);
    if (findings->was_busy)
        activity_refund(activity, track->lane.arrival_ns, idle_since_work_ns);
    activity->time.hidden.doubt_ns += earlier_of(findings->maybe_busy_ns, idle_since_work_ns);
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
    if (tally)
        trends_take(tally, findings->measured.end_ns - findings->measured.start_ns,
                    round->now_ticks, round->now_ns - findings->measured.end_ns);
    if (findings->measured.submissions)
        track_show(round, track, tally ? TRACE_KERNEL : TRACE_STRETCH,
                   tally && tally->kind != TALLY_GRAPH ? tally->subject : 0,
                   findings->measured.start_ns, findings->measured.end_ns,
                   findings->measured.submissions);
}

static void bar(struct lane_track *track, struct findings *findings)
{
    lane_barrier(&lanes.model, &track->lane, &(struct step){.kind = STEP_BARRIER}, findings);
}

/* A queue that is never empty at a mark, as behind a barrier, goes by the clock of one that is. */
static void borrow_anchor(const struct lane_track *track, const struct mark *mark,
                          struct mark_reading *reading)
{
    enum { FRESHER_NS = 10 * 1000 * 1000 };
    double anchored_ns = track->lane.alignment.anchored_ns + FRESHER_NS;
    const struct lane_track *other, *best = NULL;
    EACH_TRACK (other,
                lanes.model.idle == IDLE_IS_LEFT_OUT || track->lane.is_empty ? 0 : lanes.used) {
        if (other->previous && other->activity == track->activity &&
            other->lane.alignment.anchored_ns > anchored_ns) {
            anchored_ns = other->lane.alignment.anchored_ns;
            best = other;
        }
    }
    if (best && marks_apart(best->previous, mark, &reading->from_other_ns))
        reading->other = &best->lane.alignment;
}

static bool take_mark(const struct round *round, struct lane_track *track, const struct step *step,
                      struct findings *findings)
{
    struct mark_reading reading = {.unready_ns = track->unready_ns};
    enum mark_state state = round->may_read
                                ? mark_read(step->mark, track->previous, round->in_hand, &reading)
                                : MARK_OUT_OF_REACH;
    track->is_pending = state == MARK_PENDING;
    if (track->is_pending) {
        track->unready_ns = round->now_ns;
        track->busy_from_ns =
            mark_shows_work(&track->lane, &track->lane.course, step, round->now_ns)
                ? 0
                : step->start_ns;
    }
    if (state == MARK_PENDING || state == MARK_OUT_OF_REACH)
        return false;
    mark_leave_queue(step->mark);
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
static bool apply(const struct round *round, struct lane_track *track, const struct step *step)
{
    struct findings findings = {0};
    struct lane *lane = &track->lane;
    lanes.running |= bit_of(track);
    if (step->kind == STEP_MARK) {
        if (!take_mark(round, track, step, &findings))
            return false;
    } else if (step->kind == STEP_WAIT) {
        lane_wait(&lanes.model, lane, step, &findings);
    } else if (step->kind == STEP_BARRIER || step->kind == STEP_FOREIGN) {
        lane_barrier(&lanes.model, lane, step, &findings);
    } else if (step->kind == STEP_END) {
        bool was_empty = lane->is_empty;
        bar(track, &findings);
        lane->is_empty = was_empty;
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

static void keep(struct lane_track *track, const struct step *step)
{
    struct kept *kept = lanes.spare;
    if (kept)
        lanes.spare = kept->next;
    else if (lanes.kept_made < MAX_KEPT && (kept = private_alloc(sizeof *kept)))
        lanes.kept_made++;
    if (!kept) {
        track->has_dropped = true;
        if (step->kind == STEP_MARK)
            mark_give_back(step->mark);
        if (step->kind == STEP_WORK)
            missed_add(RECORD_MISSED_DETAIL,
                       "submissions left out of busy time: too many were waiting for the GPU", 1);
        return;
    }
    *kept = (struct kept){.step = *step};
    *(track->oldest ? &track->newest->next : &track->oldest) = kept;
    track->newest = kept;
    lanes.waiting |= bit_of(track);
}

static void hand(const struct round *round, struct lane_track *track, const struct step *step)
{
    if (track->oldest || !apply(round, track, step))
        keep(track, step);
}

void track_hand(const struct round *round, struct lane_track *track, const struct step *step)
{
    /* The stretch that ends next holds work that it does not know of. */
    if (track->has_dropped) {
        track->has_dropped = false;
        hand(round, track, &(struct step){.kind = STEP_BARRIER});
    }
    hand(round, track, step);
}

void track_resume(const struct round *round, struct lane_track *track)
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
