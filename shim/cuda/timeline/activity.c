#include "cuda/timeline/activity.h"

#include "core/private.h"
#include "core/recorder.h"
#include "history/anchor.h"
#include "history/curve.h"
#include "history/locked.h"
#include "history/spans.h"

/* Long gaps may add more rows than short ones, so that stray delays cannot crowd them out. */
enum { ROWS_FOR_ANY = 64, ROWS_FOR_MILLISECONDS = 128, MAX_ROWS = 256, MILLISECOND = 1000000 };

struct gap_row {
    uint64_t key;
    struct record_cuda_gap *gap;
};

/* One instant, on the timeline and as curves have it. */
static struct {
    struct record_anchor anchor;
    double timeline_ns;
    int64_t curve_ns;
} aligned;

void activities_align(uint64_t now_ticks, double now_ns)
{
    anchor_renew(&aligned.anchor, now_ticks);
    aligned.timeline_ns = now_ns;
    aligned.curve_ns = anchor_instant_ns(&aligned.anchor, now_ticks);
}

void activities_after_fork(void)
{
    aligned.anchor.ns = 0;
}

static int64_t curve_instant_ns(double timeline_ns)
{
    return aligned.curve_ns + (int64_t)(timeline_ns - aligned.timeline_ns);
}

/* Adds the work up to `end_ns` to the curve. The figures so far reach to `span_end_ns`. */
static void draw_work(struct activity *activity, double end_ns, double span_end_ns)
{
    struct activity_time *time = &activity->time;
    double ns = span_end_ns - time->first_ns - time->excluded_ns - time->idle_ns - time->drawn_ns;
    if (ns >= 1 && activity->curve) {
        int64_t start = curve_instant_ns(time->drawn_until_ns), end = curve_instant_ns(end_ns);
        curve_add(activity->curve, start, end, ns, ns * locked_share(start, end));
        time->drawn_ns += ns;
    }
    time->drawn_until_ns = later_of(time->drawn_until_ns, span_end_ns);
}

void activity_refund(struct activity *activity, double since_ns, double ns)
{
    struct activity_time *time = &activity->time;
    time->refunded_ns += ns;
    /* The reader spreads what is left out here over all of the work. */
    if (ns >= GAP_LONG_NS)
        spans_add_busy(activity->record->ordinal,
                       curve_instant_ns(earlier_of(since_ns, time->reached_ns - ns)),
                       curve_instant_ns(time->reached_ns), ns);
}

struct activity *activity_new(int32_t ordinal)
{
    struct activity *activity = private_alloc(sizeof *activity);
    if (!activity || !(activity->record = recorder_alloc(sizeof *activity->record)))
        return NULL;
    activity->record->ordinal = ordinal;
    activity->curve = curve_new(CURVE_BUSY, ordinal, 0);
    recorder_publish(activity->record, RECORD_CUDA_ACTIVITY,
                     offsetof(struct record_cuda_activity, span_ns));
    return activity;
}

static struct record_cuda_gap *make_gap(struct record_cuda_gap like)
{
    struct record_cuda_gap *gap = recorder_alloc(sizeof *gap);
    if (gap) {
        gap->ordinal = like.ordinal;
        gap->from_stack = like.from_stack;
        gap->to_stack = like.to_stack;
        gap->cause = like.cause;
        gap->next = like.next;
        recorder_publish(gap, RECORD_CUDA_GAP, offsetof(struct record_cuda_gap, count));
    }
    return gap;
}

static struct record_cuda_gap *named_gap(struct activity *activity, struct record_cuda_gap like,
                                         double idle_ns)
{
    uint64_t key = (uint64_t)like.from_stack << 36 | (uint64_t)like.to_stack << 8 |
                   (unsigned)like.cause << 4 | like.next;
    struct gap_row *row = hash_table_find(&activity->gaps, key);
    size_t limit = idle_ns < MILLISECOND        ? ROWS_FOR_ANY
                   : idle_ns < 10 * MILLISECOND ? ROWS_FOR_MILLISECONDS
                                                : MAX_ROWS;
    if (!row && activity->gaps.count < limit &&
        (row = hash_table_add(&activity->gaps, key, sizeof *row)))
        row->gap = make_gap(like);
    return row ? row->gap : NULL;
}

/* `like` has the sites and the cause. */
static void count_gaps(struct activity *activity, struct record_cuda_gap like,
                       struct short_gaps gaps)
{
    like.ordinal = activity->record->ordinal;
    struct record_cuda_gap **nameless = &activity->nameless_gaps[like.cause][like.next];
    /* Only a chance few of the gaps between launches have sites, which would mislead. */
    bool has_site = like.cause != GAP_LAUNCH && (like.from_stack || like.to_stack);
    struct record_cuda_gap *gap = has_site ? named_gap(activity, like, gaps.idle_ns) : NULL;
    like.from_stack = like.to_stack = 0;
    if (!gap)
        gap = *nameless ? *nameless : (*nameless = make_gap(like));
    if (gap) {
        gap->count += gaps.count;
        gap->idle_ns += (uint64_t)gaps.idle_ns;
        gap->longest_ns = (uint64_t)later_of((double)gap->longest_ns, gaps.longest_ns);
    }
    activity->time.idle_ns += (double)(uint64_t)gaps.idle_ns;
    activity->time.disturbed_ns += (double)gaps.count * DISTURBANCE_NS;
}

void activity_launches(struct activity *activity, const struct short_gaps gaps[TALLY_KINDS],
                       double end_ns)
{
    for (unsigned kind = 0; kind < TALLY_KINDS; kind++)
        if (gaps[kind].count)
            count_gaps(activity,
                       (struct record_cuda_gap){.cause = GAP_LAUNCH, .next = (uint16_t)kind},
                       gaps[kind]);
    activity->time.reached_ns = later_of(activity->time.reached_ns, end_ns - RETURNING_NS);
    activity->time.called_ns = later_of(activity->time.called_ns, end_ns);
}

void activity_sync(struct activity *activity, const struct step *step)
{
    struct activity_time *time = &activity->time;
    double away_ns = step->start_ns - time->called_ns;
    if (wait_is_in_pause(away_ns, step->end_ns - step->start_ns)) {
        pause_part_ends(&time->parts, time->stack, away_ns);
    } else {
        time->called_ns = later_of(time->called_ns, step->end_ns);
        time->parts = (struct pause_parts){0};
        time->has_synced = true;
    }
    time->stack = step->stack ? step->stack : time->stack;
}

/* Leaves out of the span what lay between two openings. Returns the most idle time that is left. */
static double skip_closed(struct activity_time *time, double arrival_ns, double open_ns)
{
    double hole_ns = later_of(arrival_ns - time->own_end_ns, 0);
    double kept_ns = earlier_of(hole_ns, open_ns);
    time->excluded_ns += hole_ns - kept_ns;
    time->closed_ns = 0;
    return kept_ns;
}

double activity_submit(struct activity *activity, const struct step *step, double busy_ns,
                       enum gap_cause *cause)
{
    struct activity_time *time = &activity->time;
    double arrival_ns = step_arrival_ns(step);
    if (!time->has_begun)
        *time = (struct activity_time){.has_begun = true,
                                       .first_ns = arrival_ns,
                                       .reached_ns = arrival_ns,
                                       .drawn_until_ns = arrival_ns};
    double idle_ns = arrival_ns - later_of(busy_ns, time->reached_ns);
    double away_ns = later_of(arrival_ns - time->called_ns - time->closed_ns, 0);
    bool was_closed = time->closed_ns > 0;
    double dry_ns = was_closed ? time->own_end_ns : arrival_ns - idle_ns;
    if (was_closed)
        idle_ns = earlier_of(idle_ns, skip_closed(time, arrival_ns, away_ns));
    if (idle_ns >= 1) {
        *cause = away_ns >= GAP_LONG_NS ? GAP_HOST : time->has_synced ? GAP_SYNC : GAP_LAUNCH;
        bool is_unseen = *cause == GAP_HOST && step->flags & STEP_IS_UNWATCHED;
        /* Relaxed: the tally's thread may be storing a later one, which is as good. */
        uint32_t to_stack = is_unseen ? __atomic_load_n(&step->tally->plan.sites[AFTER_BRIEF_PAUSE],
                                                        __ATOMIC_RELAXED)
                                      : step->stack;
        uint32_t from_stack =
            pause_part_ends(&time->parts, time->stack, later_of(arrival_ns - time->called_ns, 0));
        count_gaps(activity,
                   (struct record_cuda_gap){.from_stack = from_stack,
                                            .to_stack = to_stack,
                                            .cause = (uint16_t)*cause,
                                            .next = step->tally->kind},
                   (struct short_gaps){1, idle_ns, idle_ns});
    }
    /* A lock changes hands within even a short gap, if that follows a wait. */
    if (was_closed || idle_ns >= GAP_LONG_NS || (idle_ns >= 1 && time->has_synced && locked_ever()))
        draw_work(activity, earlier_of(dry_ns, arrival_ns), arrival_ns);
    time->reached_ns = later_of(time->reached_ns, arrival_ns);
    time->called_ns = later_of(time->called_ns, step->end_ns);
    time->stack = step->stack;
    time->parts = (struct pause_parts){0};
    time->has_synced = (step->flags & STEP_IS_SYNC) != 0;
    return idle_ns >= 1 ? idle_ns : 0;
}

void activity_learn(struct activity *activity, const struct findings *findings, double share)
{
    struct activity_time *time = &activity->time;
    estimate_add(&time->hidden, share * findings->hidden_ns, share * findings->variance);
    time->hidden.doubt_ns += findings->doubt_ns;
    time->collective_ns += findings->collective_ns;
    time->slack.ns += share * findings->slack_ns;
    time->slack.stretches += findings->slack_ns > 0;
    time->slack.samples += findings->measured.tally != NULL;
}

void activity_store(struct activity *activity, double end_ns)
{
    const struct activity_time *time = &activity->time;
    struct record_cuda_activity *record = activity->record;
    if (!time->has_begun)
        return;
    end_ns = later_of(time->closed_ns > 0 ? time->own_end_ns : end_ns, time->reached_ns);
    draw_work(activity, end_ns, end_ns);
    record->span_ns = (uint64_t)later_of(end_ns - time->first_ns - time->excluded_ns, 0);
    record->idle_ns = (uint64_t)time->idle_ns;
    record->hidden = time->hidden;
    record->hidden.ns += time->refunded_ns;
    record->hidden.doubt_ns += ALIGNMENT_NS + (double)record->span_ns * 2 * CLOCK_DRIFT +
                               time->disturbed_ns + record_unseen_ns(&time->slack);
    record->disturbed_ns = time->disturbed_ns;
    record->collective_ns = (uint64_t)later_of(time->collective_ns, 0);
}
