#include "virtual_run.h"

#include "../core/random.h"
#include "cuda/timing/plan.h"

/* As on the simulated driver. */
enum { LAUNCH_NS = 4000, RECORD_NS = 1500, LATENCY_NS = 5000 };

/* As in shim/cuda/timing. */
enum { EVENTS = 780, NS_PER_EVENT = 540000, CLOSINGS = 64, NS_PER_CLOSING = 900000 };
enum { SAMPLE_RESERVE = 32, PLENTY_OF_CLOSINGS = 32, ANCHOR_NS = 10000000 };

void virtual_begin(struct virtual_run *run, uint64_t seed)
{
    *run = (struct virtual_run){
        .seed = seed << 32,
        .random = random_next(&seed),
        .now_ns = 1e9,
        .events = EVENTS,
        .closings = CLOSINGS,
        .stretches.entry.type = RECORD_CUDA_STRETCHES,
        .model.stretches = &run->stretches,
        .lane.is_empty = true,
    };
}

double virtual_between(struct virtual_run *run, double low, double high)
{
    return low + (high - low) * (double)(random_next(&run->seed) >> 11) * 0x1p-53;
}

void virtual_stay_away(struct virtual_run *run, double ns)
{
    run->now_ns += ns;
    run->events = earlier_of(run->events + ns / NS_PER_EVENT, EVENTS);
    run->closings = earlier_of(run->closings + ns / NS_PER_CLOSING, CLOSINGS);
}

static void risk_preemption(struct virtual_run *run)
{
    if (run->preemption > 0 && virtual_between(run, 0, 1) < run->preemption / 2)
        virtual_stay_away(run, virtual_between(run, 0, 3e6));
}

/* A call that queues `ns` of work, `returning_ns` before its end. A full queue blocks it. */
static struct step submit(struct virtual_run *run, double call_ns, double returning_ns, double ns)
{
    struct step step = {.start_ns = run->now_ns};
    double *end_ns = &run->ends_ns[run->submissions++ % VIRTUAL_QUEUE];
    risk_preemption(run);
    virtual_stay_away(run, later_of(call_ns - returning_ns, *end_ns - run->now_ns));
    *end_ns = run->drained_ns = later_of(run->drained_ns, run->now_ns + LATENCY_NS) + ns;
    risk_preemption(run);
    virtual_stay_away(run, returning_ns);
    step.end_ns = run->now_ns;
    return step;
}

static void mark(struct virtual_run *run, double weight)
{
    struct step step = submit(run, RECORD_NS, 0, 0);
    step.kind = STEP_MARK;
    step.weight = weight;
    struct mark_reading reading = {
        .is_chained = run->marked_ns > 0,
        .is_same_stream = true,
        .elapsed_ns =
            run->marked_ns > 0 ? (run->drained_ns - run->marked_ns) * (1 + run->drift) : 0,
        .ready_ns = later_of(run->drained_ns, run->now_ns) + 1e6,
    };
    run->marked_ns = run->drained_ns;
    run->events--;
    lane_mark(&run->model, &run->lane, &step, &reading, &(struct findings){0});
}

static bool close_stretch(struct virtual_run *run, double weight)
{
    if (run->closings < 1 || run->events < 1)
        return false;
    run->closings--;
    mark(run, weight);
    run->is_unmarked = false;
    return true;
}

void virtual_launch(struct virtual_run *run, int kernel, double ns)
{
    struct record_cuda_tally *tally = &run->tallies[kernel];
    double away_ns = run->now_ns - run->submitted_ns;
    if (away_ns >= GAP_LONG_NS && run->waited_ns < run->submitted_ns)
        plan_note_pause(run->latest, away_ns);
    bool pauses = plan_expects_pause(tally), is_due = plan_is_due(tally);
    double chance = is_due ? plan_chance(tally, run->events, false) : 0;
    double drawn = is_due ? plan_decide(tally, chance, &run->random) : 0;
    bool is_timed = drawn > 0 && run->events >= SAMPLE_RESERVE;
    bool opens = away_ns >= GAP_LONG_NS && run->now_ns - run->anchored_ns >= ANCHOR_NS;
    run->anchored_ns = opens ? run->now_ns : run->anchored_ns;
    if (!run->latest)
        mark(run, 0);
    if (is_timed)
        mark(run, 0);
    else if (opens)
        close_stretch(run, 0);

    struct step step = submit(run, LAUNCH_NS, RETURNING_NS, ns);
    step.tally = run->latest = tally;
    step.flags = is_timed ? STEP_TIMED : 0;
    step.weight = is_timed ? 1 / drawn - 1 : 0;
    if (!is_due && !pauses && away_ns < GAP_LONG_NS)
        step.start_ns = step.end_ns;
    lane_work(&run->model, &run->lane, &step, &(struct findings){0});
    run->submitted_ns = run->now_ns;
    run->true_ns[kernel] += ns;
    run->is_unmarked = !is_timed || step.weight > 0;
    if (is_timed)
        mark(run, 0);
    if (pauses && run->is_unmarked)
        close_stretch(run, 0);
    tally->launches++;
    if (is_due)
        plan_draw(tally, chance, &run->random);
}

void virtual_sync(struct virtual_run *run)
{
    double fullness = earlier_of(run->closings / PLENTY_OF_CLOSINGS, 1);
    double chance = fullness * fullness * fullness * fullness;
    if (draw(chance, &run->random) && run->is_unmarked)
        close_stretch(run, 1 / chance - 1);
    struct step step = {.kind = STEP_WAIT,
                        .flags = STEP_CONFIRMS | STEP_IS_SYNC | STEP_IS_ALONE | STEP_IS_DRAWN,
                        .start_ns = run->now_ns};
    virtual_stay_away(run,
                      later_of(run->drained_ns - run->now_ns, 0) + virtual_between(run, 1e3, 4e3));
    if (virtual_between(run, 0, 1) < run->slow_wakes)
        virtual_stay_away(run, virtual_between(run, 0, 80e3));
    risk_preemption(run);
    run->waited_ns = step.end_ns = run->now_ns;
    run->is_unmarked = false;
    lane_wait(&run->model, &run->lane, &step, &(struct findings){0});
}

void virtual_end(struct virtual_run *run)
{
    struct pool pool = {0};
    struct list strata = {0};
    virtual_sync(run);
    for (int i = 0; i < VIRTUAL_KERNELS; i++) {
        stratum_add(&run->strata[i], &run->tallies[i]);
        list_append(&pool, &strata, &run->strata[i]);
    }
    estimate_device_times(&pool, &strata, &run->stretches, &run->totals);
    pool_free(&pool);
}
