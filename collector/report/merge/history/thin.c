/* Keeps the profile's histories bounded, and sums those of summed workers. */
#include "base/hash.h"
#include "base/numbers.h"
#include "report/merge/history/canvas.h"
#include "report/merge/history/history.h"
#include "report/merge/parts.h"

enum { JOB_STEPS = 2 * HISTORY_MOST_STEPS, FEWEST_STEPS = 4, SUMMED_STEPS = 256 };

size_t history_allowance(const struct profile *profile)
{
    int64_t each = JOB_STEPS / higher((int64_t)profile->job.processes.count, 1);
    return (size_t)higher(FEWEST_STEPS, lower(each, HISTORY_MOST_STEPS));
}

void history_add_wait(struct profile *profile, const struct profile_lock_span *span)
{
    const struct profile_process *process = profile_process(profile, span->process);
    if (!process || span->duration_ns <= 0)
        return;
    struct profile_history_step step = {.start_epoch_ns = span->start_epoch_ns,
                                        .duration_ns = span->duration_ns,
                                        .waited_ns = span->duration_ns};
    struct profile_history history = {process->id,
                                      process->device,
                                      process->device_uuid,
                                      {.items = (void *[]){&step}, .count = 1}};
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

/* `group` has the histories of one row and GPU. The first of them takes in the others. */
static void thin_group(struct profile *profile, const struct list *group, size_t most)
{
    struct profile_history *first = group->items[0];
    if (group->count == 1 && first->steps.count <= most && is_in_order(&first->steps))
        return;
    struct pool scratch = {.out_of_memory = profile->pool->out_of_memory};
    struct canvas canvas = {.scratch = &scratch};
    for (size_t i = 0; i < group->count; i++) {
        const struct profile_history *history = group->items[i];
        for (size_t at = 0; at < history->steps.count; at++)
            paint_step(&canvas, history->steps.items[at]);
    }
    first->steps = canvas_steps(&canvas, profile->pool, most, false);
    pool_free(&scratch);
}

static bool is_group_of(const void *group, const void *history)
{
    const struct profile_history *a = ((const struct list *)group)->items[0], *b = history;
    return a->process == b->process && compare_texts(a->device_uuid, b->device_uuid) == 0 &&
           (a->device_uuid || a->device == b->device);
}

void history_thin(struct profile *profile, size_t most, size_t most_summed)
{
    struct pool scratch = {.out_of_memory = profile->pool->out_of_memory};
    struct list *histories = &profile->timeline.history, groups = {0};
    struct index by_key = {0};
    for (size_t i = 0; i < histories->count; i++) {
        struct profile_history *history = histories->items[i];
        uint64_t hash = hash_number(1, (uint64_t)history->process);
        hash = history->device_uuid ? hash_text(hash, history->device_uuid)
                                    : hash_number(hash, (uint64_t)history->device);
        struct list *group = index_find(&by_key, hash, is_group_of, history);
        if (!group) {
            list_append(&scratch, &groups, group = pool_alloc(&scratch, sizeof *group));
            index_add(&scratch, &by_key, hash, group);
        }
        list_append(&scratch, group, history);
    }
    histories->count = groups.count;
    for (size_t i = 0; i < groups.count; i++) {
        const struct list *group = groups.items[i];
        const struct profile_history *first = histories->items[i] = group->items[0];
        const struct profile_process *row = profile_process(profile, first->process);
        thin_group(profile, group, row && row->summed > 0 ? most_summed : most);
    }
    pool_free(&scratch);
}

void finish_history(struct profile *profile)
{
    history_thin(profile, history_allowance(profile), SUMMED_STEPS);
}
