#include "command/export/memory_levels.h"

#include "base/hash.h"
#include "base/numbers.h"

#define FINEST_STEP_NS INT64_C(1000000000)

static uint64_t use_key(int64_t process, int64_t device)
{
    return hash_number(hash_number(1, (uint64_t)process), (uint64_t)device);
}

static void add_point(struct pool *pool, struct profile_memory_history *levels,
                      struct profile_memory_point point)
{
    struct list *points = &levels->points;
    const struct profile_memory_point *last =
        points->count ? points->items[points->count - 1] : NULL;
    if (last && last->live_bytes == point.peak_bytes && last->peak_bytes == point.peak_bytes &&
        point.live_bytes == point.peak_bytes)
        return;
    struct profile_memory_point *copy = pool_alloc(pool, sizeof *copy);
    *copy = point;
    list_append(pool, points, copy);
}

static bool is_level(const struct profile_history_step *step)
{
    return step->held_ns == 0 || (step->held_ns >= step->duration_ns &&
                                  step->mean_bytes >= step->peak_bytes - step->peak_bytes / 100);
}

static void add_steps(struct pool *pool, struct profile_memory_history *levels,
                      const struct list *steps, size_t first, bool is_summed)
{
    for (size_t i = first; i < steps->count; i++) {
        const struct profile_history_step *step = steps->items[i];
        const struct profile_history_step *next = i + 1 < steps->count ? steps->items[i + 1] : NULL;
        int64_t end_ns = profile_sum(step->start_epoch_ns, step->duration_ns),
                most = step->peak_bytes;
        if (is_summed)
            most = (int64_t)(lesser_of(greater_of((double)step->mean_bytes * (double)step->held_ns /
                                                      (double)step->duration_ns,
                                                  0),
                                       0x1p62));
        add_point(pool, levels,
                  (struct profile_memory_point){step->start_epoch_ns,
                                                is_summed || is_level(step) ? most : 0, most});
        if (!next || next->start_epoch_ns > end_ns)
            add_point(pool, levels, (struct profile_memory_point){.epoch_ns = end_ns});
    }
}

static struct profile_memory_history *refined(struct pool *pool,
                                              struct profile_memory_history *coarse,
                                              const struct profile_history *history)
{
    size_t first = history && coarse->step_ns > FINEST_STEP_NS ? history->steps.count : 0;
    if (first == 0)
        return coarse;
    for (; first > 0; first--) {
        const struct profile_history_step *step = history->steps.items[first - 1];
        if (step->duration_ns > coarse->step_ns && !is_level(step))
            break;
    }
    if (first == history->steps.count)
        return coarse;
    int64_t cut_ns =
        ((const struct profile_history_step *)history->steps.items[first])->start_epoch_ns;
    struct profile_memory_history *levels = pool_alloc(pool, sizeof *levels);
    *levels = *coarse;
    levels->points = (struct list){0};
    for (size_t i = 0; i < coarse->points.count; i++)
        if (((const struct profile_memory_point *)coarse->points.items[i])->epoch_ns < cut_ns)
            list_append(pool, &levels->points, coarse->points.items[i]);
    add_steps(pool, levels, &history->steps, first, false);
    return levels;
}

struct list finest_memory_levels(struct pool *pool, const struct profile *profile)
{
    const struct profile_timeline *timeline = &profile->timeline;
    struct index histories = {0}, drawn = {0};
    struct list all = {0};
    for (size_t i = 0; i < timeline->history.count; i++) {
        struct profile_history *history = timeline->history.items[i];
        index_add(pool, &histories, use_key(history->process, history->device), history);
    }
    for (size_t i = 0; i < timeline->memory_history.count; i++) {
        struct profile_memory_history *coarse = timeline->memory_history.items[i];
        uint64_t key = use_key(coarse->process, coarse->device);
        index_add(pool, &drawn, key, coarse);
        list_append(pool, &all, refined(pool, coarse, index_find(&histories, key, NULL, NULL)));
    }
    for (size_t i = 0; i < timeline->history.count; i++) {
        const struct profile_history *history = timeline->history.items[i];
        const struct profile_process *row = profile_process(profile, history->process);
        if (!row || row->summed <= 0 ||
            index_find(&drawn, use_key(history->process, history->device), NULL, NULL))
            continue;
        struct profile_memory_history *levels = pool_alloc(pool, sizeof *levels);
        *levels = (struct profile_memory_history){history->process, history->device,
                                                  .device_uuid = history->device_uuid};
        add_steps(pool, levels, &history->steps, 0, true);
        list_append(pool, &all, levels);
    }
    return all;
}
