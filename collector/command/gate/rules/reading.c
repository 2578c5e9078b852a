#include "command/gate/rules/reading.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "command/gate/rules/selection.h"
#include "command/gate/rules/waiting.h"

struct walk {
    struct pool *pool;
    const struct metric *metric;
    struct reading reading;
    struct list durations; /* those that a percentile is read from */
    bool matched;
};

bool region_is_mark(const struct profile_region *region)
{
    return region->kind && strcasecmp(region->kind, "mark") == 0;
}

static bool has_work(const struct profile_work *work)
{
    return work->launches > 0 || work->graph_launches > 0 || work->syncs > 0 || work->copies > 0 ||
           work->allocs > 0 || work->frees > 0;
}

bool region_has_gpu_work(const struct profile_region *region)
{
    return has_work(&region->work) || has_work(&region->other_threads);
}

static struct list items_of(struct walk *walk, const struct metric_step *step, const void *parent)
{
    const struct list *all = field_in(step->field, parent);
    if (!step->pattern)
        return *all;
    struct list items = items_matching(walk->pool, step->field->shape, all, step->pattern);
    if (items.count == 0 &&
        !(lists_waits(step->field) && can_be_waited_for(walk->pool, parent, step->pattern))) {
        walk->reading.unmatched = step->pattern;
        walk->reading.unmatched_in = step->field->key;
    }
    return items;
}

static bool is_percentile(const struct field *field)
{
    return strcmp(field->key, "p50_ns") == 0 || strcmp(field->key, "p99_ns") == 0;
}

static void take(struct walk *walk, const struct field *field, int64_t number)
{
    struct reading *reading = &walk->reading;
    double value = (double)number;
    walk->matched = true;
    if (number == PROFILE_NULL)
        reading->unmeasured++;
    else if (isnan(reading->value))
        reading->value = value;
    else if (field->merge == MERGE_MIN)
        reading->value = fmin(reading->value, value);
    else
        reading->value = reading->is_level ? fmax(reading->value, value) : reading->value + value;
}

/* Whether the counter is a peak rather than a sum, which only its presence in `peaks` shows. */
static bool holds_a_peak(struct walk *walk, size_t index, const void *item)
{
    const struct metric *metric = walk->metric;
    const struct shape *shape = index > 0 ? metric->steps[index - 1].field->shape : metric->root;
    const struct list *peaks = shape == &region_shape
                                   ? &((const struct profile_region *)item)->peaks
                                   : &((const struct profile_annotations *)item)->peaks;
    return items_matching(walk->pool, &peak_shape, peaks, metric->steps[index].pattern).count > 0;
}

/* A row of summed workers counts as that many. */
static int64_t length_of(const struct shape *shape, const struct list *items)
{
    if (shape == &process_shape)
        return processes_in_rows(items);
    int64_t length = (int64_t)items->count;
    for (size_t i = 0; shape == &device_user_shape && i < items->count; i++) {
        int64_t summed = ((const struct profile_device_user *)items->items[i])->summed;
        length = profile_sum(length, summed > 0 ? summed - 1 : 0);
    }
    return length;
}

static void descend(struct walk *walk, size_t index, const void *item)
{
    const struct metric_step *step = &walk->metric->steps[index];
    const struct field *field = step->field;
    const void *member = field_in(field, item);
    if (!field->shape) {
        take(walk, field, *(const int64_t *)member);
        if (is_percentile(field))
            list_append(walk->pool, &walk->durations, (void *)item);
    } else if (field->kind == FIELD_LIST || field->kind == FIELD_DICT) {
        struct list items = items_of(walk, step, item);
        if (field->kind == FIELD_DICT)
            walk->reading.is_level |= holds_a_peak(walk, index, item);
        bool is_last = index + 1 == walk->metric->length;
        /* Only a process has figures for each device: the job's sum must not read as 0. */
        if (field->shape == &device_activity_shape && ((const struct list *)member)->count == 0)
            take(walk, field, PROFILE_NULL);
        else if (is_last && (items.count > 0 || !step->pattern))
            take(walk, field, length_of(field->shape, &items));
        for (size_t i = 0; i < items.count && !is_last; i++)
            descend(walk, index + 1, items.items[i]);
    } else if (field->kind != FIELD_OPTIONAL) {
        descend(walk, index + 1, member);
    } else if (*(void *const *)member) {
        descend(walk, index + 1, *(void *const *)member);
    } else {
        take(walk, field, PROFILE_NULL);
    }
}

static struct walk begin(struct pool *pool, const struct metric *metric)
{
    const struct field *leaf = metric->steps[metric->length - 1].field;
    bool is_level = !leaf->shape && (leaf->merge == MERGE_MIN || leaf->merge == MERGE_MAX ||
                                     is_percentile(leaf) || strstr(leaf->key, "peak"));
    return (struct walk){pool, metric, .reading = {.value = NAN, .is_level = is_level}};
}

static struct reading finish(struct walk *walk)
{
    const struct field *leaf = walk->metric->steps[walk->metric->length - 1].field;
    if (walk->matched)
        walk->reading.unmatched = NULL;
    else if (!walk->reading.unmatched && !leaf->nullable)
        walk->reading.value = 0; /* the sum over an empty list */

    if (walk->durations.count > 1) {
        struct profile_duration *all = shape_new(walk->pool, &duration_shape);
        for (size_t i = 0; i < walk->durations.count; i++)
            shape_merge(walk->pool, &duration_shape, all, walk->durations.items[i]);
        duration_shape.finish(all);
        int64_t merged = *(int64_t *)field_in(leaf, all);
        if (merged != PROFILE_NULL && all->histogram.length > 0)
            walk->reading.value = (double)merged;
    }
    return walk->reading;
}

struct reading metric_read(struct pool *pool, const struct metric *metric, const void *item)
{
    struct walk walk = begin(pool, metric);
    descend(&walk, 0, item);
    return finish(&walk);
}

struct reading metric_read_regions(struct pool *pool, const struct metric *metric,
                                   const struct list *regions)
{
    struct walk walk = begin(pool, metric);
    const struct field *first = metric->steps[0].field;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        descend(&walk, 0, region);
        if (first->kind == FIELD_INLINE && first->shape == &work_shape)
            descend(&walk, 1, &region->other_threads);
    }
    return finish(&walk);
}
