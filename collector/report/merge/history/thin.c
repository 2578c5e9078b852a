/* Keeps the profile's histories bounded, and sums those of summed workers. */
#include "base/hash.h"
#include "base/numbers.h"
#include "report/merge/history/canvas.h"
#include "report/merge/history/history.h"
#include "report/merge/parts.h"

enum { FREE_STEPS = 4 };

/* The histories of one row and GPU. */
struct group {
    struct list histories;
    size_t steps;
    int64_t start_ns;
    int64_t end_ns;
};

void history_add_wait(struct profile *profile, const struct profile_lock_span *span)
{
    const struct profile_process *process = profile_process(profile, span->process);
    if (!process || span->duration_ns <= 0)
        return;
    struct profile_history_step step = {.start_epoch_ns = span->start_epoch_ns,
                                        .duration_ns = span->duration_ns,
                                        .waited_ns = span->duration_ns};
    struct profile_history history = {process->id, process->device, process->device_uuid,
                                      .steps = {.items = (void *[]){&step}, .count = 1}};
    shape_add(profile->pool, &profile->timeline.history, &history_shape, &history);
}

static void paint_step(struct canvas *canvas, const struct profile_history_step *step)
{
    double held_ns = (double)higher(step->held_ns, 0);
    const double amounts[CURVE_KINDS][CURVE_TOTALS] = {
        [CURVE_CALLS] = {(double)step->launches, (double)step->syncs},
        [CURVE_BUSY] = {(double)step->busy_ns, (double)step->locked_busy_ns},
        [CURVE_MEMORY] = {held_ns, held_ns * (double)step->mean_bytes},
        [CURVE_WAITS] = {(double)step->waited_ns},
        [CURVE_BLIND] = {step->busy_ns == PROFILE_NULL,
                         step->busy_ns != PROFILE_NULL && step->locked_busy_ns == PROFILE_NULL},
    };
    for (enum curve_kind kind = 0; kind < CURVE_KINDS; kind++)
        canvas_add(canvas, (struct stroke){step->start_epoch_ns,
                                           profile_sum(step->start_epoch_ns, step->duration_ns),
                                           CURVE_SECOND_NS,
                                           kind,
                                           {amounts[kind][0], amounts[kind][1]},
                                           kind == CURVE_MEMORY ? step->peak_bytes : 0});
}

/* A saved profile may say anything. */
static bool is_in_order(const struct list *steps)
{
    int64_t end_ns = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const struct profile_history_step *step = steps->items[i];
        if (step->start_epoch_ns < end_ns || step->duration_ns <= 0)
            return false;
        end_ns = profile_sum(step->start_epoch_ns, step->duration_ns);
    }
    return end_ns < HISTORY_LIMIT;
}

/* The first of the histories takes in the others. */
static void thin_group(struct profile *profile, const struct list *group, size_t most)
{
    struct profile_history *first = group->items[0];
    if (group->count == 1 && first->steps.count <= most && is_in_order(&first->steps))
        return;
    struct canvas canvas = {.scratch = pool_child(profile->pool)};
    for (size_t i = 0; i < group->count; i++) {
        const struct profile_history *history = group->items[i];
        for (size_t at = 0; at < history->steps.count; at++)
            paint_step(&canvas, history->steps.items[at]);
    }
    first->steps = canvas_steps(&canvas, profile->pool, most, false);
    pool_free(canvas.scratch);
}

static bool is_group_of(const void *group, const void *history)
{
    const struct profile_history *a = ((const struct group *)group)->histories.items[0],
                                 *b = history;
    return a->process == b->process && compare_texts(a->device_uuid, b->device_uuid) == 0 &&
           (a->device_uuid || a->device == b->device);
}

static void join(struct pool *scratch, struct group *group, struct profile_history *history)
{
    const struct list *steps = &history->steps;
    list_append(scratch, &group->histories, history);
    group->steps += steps->count;
    for (size_t i = 0; i < steps->count; i++) {
        const struct profile_history_step *step = steps->items[i];
        group->start_ns = lower(group->start_ns, step->start_epoch_ns);
        group->end_ns = higher(group->end_ns, profile_sum(step->start_epoch_ns, step->duration_ns));
    }
}

static struct list groups_of(struct pool *scratch, const struct list *histories)
{
    struct list groups = {0};
    struct index by_key = {0};
    for (size_t i = 0; i < histories->count; i++) {
        struct profile_history *history = histories->items[i];
        uint64_t hash = hash_number(1, (uint64_t)history->process);
        hash = history->device_uuid ? hash_text(hash, history->device_uuid)
                                    : hash_number(hash, (uint64_t)history->device);
        struct group *group = index_find(&by_key, hash, is_group_of, history);
        if (!group) {
            group = pool_alloc(scratch, sizeof *group);
            group->start_ns = INT64_MAX;
            list_append(scratch, &groups, group);
            index_add(scratch, &by_key, hash, group);
        }
        join(scratch, group, history);
    }
    return groups;
}

static double wanted_steps(const struct group *group)
{
    return (double)higher(lower((int64_t)group->steps, HISTORY_MOST_STEPS) - FREE_STEPS, 0);
}

static double length_ns(const struct group *group)
{
    return wanted_steps(group) > 0 ? greater_of((double)group->end_ns - (double)group->start_ns, 1)
                                   : 0;
}

/* Half of the budget goes by steps and half by time, so that no crowd of workers starves a server.
 */
void history_thin(struct profile *profile, size_t budget)
{
    struct pool *scratch = pool_child(profile->pool);
    struct list *histories = &profile->timeline.history, groups = groups_of(scratch, histories);
    double all_steps = 0, all_ns = 0;
    for (size_t i = 0; i < groups.count; i++) {
        all_steps += wanted_steps(groups.items[i]);
        all_ns += length_ns(groups.items[i]);
    }
    histories->count = groups.count;
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = groups.items[i];
        double steps = wanted_steps(group);
        if (all_steps > (double)budget)
            steps = (double)budget / 2 * (steps / all_steps + length_ns(group) / all_ns);
        else if (group->histories.count > 1)
            steps += ((double)budget - all_steps) / (double)groups.count;
        histories->items[i] = group->histories.items[0];
        thin_group(profile, &group->histories,
                   FREE_STEPS + (size_t)lesser_of(steps, HISTORY_MOST_STEPS - FREE_STEPS));
    }
    pool_free(scratch);
}

void finish_history(struct profile *profile)
{
    history_thin(profile, HISTORY_JOB_STEPS);
}
