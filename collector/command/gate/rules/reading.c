#include "command/gate/rules/reading.h"

#include <math.h>
#include <string.h>

#include "command/gate/rules/pattern.h"
#include "report/labels/symbol.h"
#include "report/labels/units.h"

struct walk {
    struct pool *pool;
    const struct metric *metric;
    struct reading reading;
    struct list durations; /* those that a percentile is read from */
    bool matched;
};

const char *region_path(struct pool *pool, const struct profile_region *region)
{
    struct text path = {.pool = pool};
    for (size_t i = 0; i < region->path.count; i++) {
        text_add(&path, i > 0 ? "/" : "");
        text_add(&path, region->path.items[i]);
    }
    return region->path.count > 0 ? text_string(&path) : region->name;
}

bool region_is_mark(const struct profile_region *region)
{
    return glob_matches("mark", region->kind);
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

static const char *demangled_name(const struct profile_kernel *kernel)
{
    return kernel->demangled && *kernel->demangled ? kernel->demangled : kernel->name;
}

const char *kernel_label(struct pool *pool, const struct profile_kernel *kernel)
{
    return symbol_bare(pool, demangled_name(kernel));
}

static bool kernel_matches(struct pool *pool, const struct profile_kernel *kernel,
                           const char *pattern)
{
    const char *label = kernel_label(pool, kernel);
    const char *with_parameters = strstr(demangled_name(kernel), label);
    /* A plain C++ kernel's label may also occur in its return type, as "id" does in "void". */
    while (with_parameters && *label && !strchr("(", with_parameters[strlen(label)]))
        with_parameters = strstr(with_parameters + 1, label);
    return glob_matches(pattern, kernel->name) || glob_matches(pattern, label) ||
           glob_matches(pattern, with_parameters);
}

/* "step #", which stands for "step 1" and so on, answers to "step" too. */
static bool name_matches(struct pool *pool, const char *name, const char *pattern)
{
    size_t length = strlen(name);
    if (glob_matches(pattern, name))
        return true;
    if (length == 0 || name[length - 1] != '#')
        return false;
    while (length > 0 && strchr("# _-:.=", name[length - 1]))
        length--;
    return glob_matches(pattern, pool_text_bytes(pool, name, length));
}

struct list regions_matching(struct pool *pool, const struct list *regions, const char *pattern)
{
    struct list matches = {0};
    const struct profile_region *latest = NULL;
    for (size_t i = 0; i < regions->count; i++) {
        struct profile_region *region = regions->items[i];
        if (latest && region_is_inside(region, latest))
            continue;
        if (region_is_called(region, pattern) || name_matches(pool, region->name, pattern) ||
            (strchr(pattern, '/') && name_matches(pool, region_path(pool, region), pattern))) {
            list_append(pool, &matches, region);
            latest = region;
        }
    }
    return matches;
}

static bool is_label(const struct field *field)
{
    static const char *const keys[] = {"name", "lock", "host", "rank", "rule", "ordinal", "index"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strcmp(field->key, keys[i]) == 0)
            return true;
    return field->merge == MERGE_KEY && strcmp(field->key, "kernel_nodes") != 0;
}

static bool item_matches(struct pool *pool, const struct shape *shape, const void *item,
                         const char *pattern)
{
    if (shape == &kernel_shape)
        return kernel_matches(pool, item, pattern);
    for (const struct field *field = shape->fields; field->key; field++) {
        const void *member = field_in(field, item);
        if (!is_label(field))
            continue;
        if (field->kind == FIELD_TEXT && glob_matches(pattern, *(const char *const *)member))
            return true;
        if (field->kind == FIELD_NUMBER && *(const int64_t *)member != PROFILE_NULL &&
            glob_matches(pattern, format_number(pool, *(const int64_t *)member)))
            return true;
    }
    return strcmp(pattern, "*") == 0;
}

static struct list items_of(struct walk *walk, const struct metric_step *step,
                            const struct list *all)
{
    if (!step->pattern)
        return *all;
    struct list items = {0};
    if (step->field->shape == &region_shape)
        items = regions_matching(walk->pool, all, step->pattern);
    else
        for (size_t i = 0; i < all->count; i++)
            if (item_matches(walk->pool, step->field->shape, all->items[i], step->pattern))
                list_append(walk->pool, &items, all->items[i]);
    if (items.count == 0) {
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
    else if (field->merge == MERGE_QUADRATURE)
        reading->value = hypot(reading->value, value);
    else
        reading->value = reading->is_level ? fmax(reading->value, value) : reading->value + value;
}

/* In `counters`, only the `peaks` beside them tell a peak from a sum. */
static bool holds_a_peak(struct walk *walk, size_t index, const void *item)
{
    const struct metric *metric = walk->metric;
    const struct shape *shape = index > 0 ? metric->steps[index - 1].field->shape : metric->root;
    const struct list *peaks = shape == &region_shape
                                   ? &((const struct profile_region *)item)->peaks
                                   : &((const struct profile_annotations *)item)->peaks;
    for (size_t i = 0; i < peaks->count; i++)
        if (item_matches(walk->pool, &peak_shape, peaks->items[i], metric->steps[index].pattern))
            return true;
    return false;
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
        struct list items = items_of(walk, step, member);
        if (field->kind == FIELD_DICT)
            walk->reading.is_level |= holds_a_peak(walk, index, item);
        bool is_last = index + 1 == walk->metric->length;
        if (is_last && (items.count > 0 || !step->pattern))
            take(walk, field, (int64_t)items.count);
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
