#include "command/gate/baseline/changes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "command/gate/baseline/labelling.h"
#include "command/gate/baseline/matching/matching.h"
#include "command/gate/identity/marks.h"
#include "command/gate/rules/reading.h"
#include "command/os/printf.h"

/* The subjects of one scope, while they are gathered. */
struct gathering {
    struct pool *pool;
    const struct side *sides;
    enum scope scope;
    struct metric *metrics; /* one for each watched figure of the scope */
    size_t metric_count;
    struct list subjects;
    struct index by_key;
};

static bool subject_has_key(const void *subject, const void *key)
{
    return strcmp(((const struct subject *)subject)->key, key) == 0;
}

static struct gathering begin(struct pool *pool, const struct side *sides, enum scope scope)
{
    const struct scope_spec *spec = &scope_specs[scope];
    struct gathering gathering = {pool, sides, scope, .metric_count = 0};
    while (spec->watched[gathering.metric_count].name)
        gathering.metric_count++;
    gathering.metrics = pool_array(pool, gathering.metric_count, sizeof(struct metric));
    for (size_t i = 0; i < gathering.metric_count; i++) {
        const char *name = spec->watched[i].name;
        if (*name)
            metric_parse_in(pool, name, spec->shape, &gathering.metrics[i]);
        else /* a counter: its name, then its value */
            gathering.metrics[i] =
                (struct metric){spec->shape, {{&spec->shape->fields[1], NULL}}, .length = 1};
    }
    return gathering;
}

static struct subject *subject_new(const struct gathering *gathering, const char *key)
{
    struct pool *pool = gathering->pool;
    struct subject *subject = pool_alloc(pool, sizeof *subject);
    *subject = (struct subject){gathering->scope, key, .change_count = gathering->metric_count};
    for (int side = OLD; side < SIDES; side++)
        subject->in_run[side] = pool_array(pool, gathering->sides[side].runs.count, sizeof(bool));
    subject->changes = pool_array(pool, subject->change_count, sizeof(struct change));
    for (size_t i = 0; i < subject->change_count; i++) {
        struct change *change = &subject->changes[i];
        change->subject = subject;
        change->watched = &scope_specs[gathering->scope].watched[i];
        change->unit = gathering->metrics[i].unit;
        for (int side = OLD; side < SIDES; side++) {
            size_t runs = gathering->sides[side].runs.count;
            change->runs[side] = (struct sample){pool_array(pool, runs, sizeof(double)), runs};
            for (size_t run = 0; run < runs && change->unit == UNIT_NS; run++)
                change->runs[side].values[run] = NAN;
            if (subject->scope == SCOPE_REGION && change->watched->role == ROLE_COUNT)
                change->own[side] = (struct sample){pool_array(pool, runs, sizeof(double)), runs};
        }
    }
    return subject;
}

/* Adds to a run's value. A time skips parts that are NAN; a count with such a part becomes NAN. */
static void add_value(struct change *change, int side, size_t run, double value)
{
    double *sum = &change->runs[side].values[run];
    if (change->unit != UNIT_NS || !isnan(value))
        *sum = change->unit == UNIT_NS && isnan(*sum) ? value : *sum + value;
}

static struct subject *gather(struct gathering *gathering, const char *key, void *item, int side,
                              size_t run)
{
    struct pool *pool = gathering->pool;
    uint64_t hash = hash_text(0, key);
    struct subject *subject = index_find(&gathering->by_key, hash, subject_has_key, key);
    if (!subject) {
        subject = subject_new(gathering, key);
        index_add(pool, &gathering->by_key, hash, subject);
        list_append(pool, &gathering->subjects, subject);
    }
    subject->present[side] = subject->in_run[side][run] = true;
    for (size_t i = 0; i < gathering->metric_count; i++) {
        const struct metric *metric = &gathering->metrics[i];
        struct reading reading =
            gathering->scope == SCOPE_REGION
                ? metric_read_regions(pool, metric, &(struct list){.items = &item, .count = 1})
                : metric_read(pool, metric, item);
        struct change *change = &subject->changes[i];
        change->is_level |= reading.is_level;
        add_value(change, side, run, reading.value);
        if (change->own[side].count > 0)
            change->own[side].values[run] += metric_read(pool, metric, item).value;
    }
    return subject;
}

static void gather_region(struct gathering *gathering, struct profile_region *region, int side,
                          size_t run)
{
    if (region_is_mark(region))
        return;
    struct subject *subject =
        gather(gathering, region_exact_path(gathering->pool, region), region, side, run);
    subject->label = subject->key;
    subject->root = region->path.count > 0 ? region->path.items[0] : region->name;
    subject->is_root = region->path.count <= 1;
    subject->path = region->path;
    if (region->path.count == 0)
        subject->path = (struct list){.items = (void **)&region->name, .count = 1};
}

static void gather_graph(struct gathering *gathering, struct profile_graph *graph, int side,
                         size_t run)
{
    const char *id = pool_printf(gathering->pool, "%" PRId64, graph->id);
    const char *key = graph->id == MIXED_GRAPH_ID ? id : graph->signature;
    /* An id is the order of capture, which holds for one build only. */
    if (!key)
        key = pool_printf(gathering->pool, "%d: %s of %" PRId64, side, id, graph->kernel_nodes);
    struct subject *subject = gather(gathering, key, graph, side, run);
    if (subject->graph)
        return;
    subject->graph = graph;
    subject->label = id;
}

static void gather_run(struct gathering *all, struct profile_run *run, int side, size_t index)
{
    struct pool *pool = all->pool;
    gather(&all[SCOPE_JOB], "", run, side, index);
    for (size_t i = 0; i < run->cuda.kernels.count; i++) {
        struct profile_kernel *kernel = run->cuda.kernels.items[i];
        struct subject *subject = gather(&all[SCOPE_KERNEL], kernel->name, kernel, side, index);
        if (!subject->kernel) {
            subject->identity = kernel_identity_of(pool, kernel);
            subject->kernel = without_build_marks(pool, kernel_bare_name(pool, kernel));
            subject->demangled = kernel->demangled;
        }
    }
    for (size_t i = 0; i < run->cuda.graphs.count; i++)
        gather_graph(&all[SCOPE_GRAPH], run->cuda.graphs.items[i], side, index);
    for (size_t i = 0; i < run->annotations.regions.count; i++)
        gather_region(&all[SCOPE_REGION], run->annotations.regions.items[i], side, index);
    for (size_t i = 0; i < run->annotations.counters.count; i++) {
        struct profile_counter *counter = run->annotations.counters.items[i];
        gather(&all[SCOPE_COUNTER], counter->name, counter, side, index)->label = counter->name;
    }
}

/*
 * A kernel's device time is that of its direct launches. If some moved into graphs or out of them,
 * the time of a side with replays says nothing about the kernel's speed.
 */
static void drop_partial_times(struct pool *pool, const struct subject *kernel)
{
    if (!(subject_rise(pool, kernel, "launches") * subject_rise(pool, kernel, "replayed_launches") <
          0))
        return;
    const struct change *replays = subject_change(kernel, "replayed_launches");
    struct change *times = subject_change(kernel, "device.total");
    for (int side = OLD; side < SIDES && replays && times; side++)
        for (size_t run = 0; run < times->runs[side].count; run++)
            if (replays->runs[side].values[run] > 0)
                times->runs[side].values[run] = NAN;
}

struct list changes_between(struct pool *pool, const struct side sides[SIDES])
{
    struct gathering all[SCOPE_COUNT];
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        all[scope] = begin(pool, sides, scope);
    /* The new side first: its order and its spelling are the ones shown. */
    for (int side = NEW; side >= OLD; side--)
        for (size_t run = 0; run < sides[side].runs.count; run++)
            gather_run(all, sides[side].runs.items[run], side, run);
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        match_respelled(pool, &all[scope].subjects);
    match_graphs(pool, &all[SCOPE_GRAPH].subjects, &all[SCOPE_KERNEL].subjects);
    match_kernels(pool, &all[SCOPE_KERNEL].subjects);
    match_regions(pool, &all[SCOPE_REGION].subjects);
    label_subjects(pool, &all[SCOPE_KERNEL].subjects);
    for (size_t i = 0; i < all[SCOPE_KERNEL].subjects.count; i++)
        drop_partial_times(pool, all[SCOPE_KERNEL].subjects.items[i]);

    struct list subjects = {0};
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        for (size_t i = 0; i < all[scope].subjects.count; i++)
            list_append(pool, &subjects, all[scope].subjects.items[i]);
    return subjects;
}

struct change *subject_change(const struct subject *subject, const char *name)
{
    for (size_t i = 0; i < subject->change_count; i++)
        if (strcmp(subject->changes[i].watched->name, name) == 0)
            return &subject->changes[i];
    return NULL;
}

static const char *spelled(struct pool *pool, const struct change *change, const char *pattern)
{
    const struct subject *subject = change->subject;
    const char *name = change->watched->name;
    if (subject->scope == SCOPE_JOB)
        return name;
    if (subject->is_per_call)
        return pool_printf(pool, strchr(pattern, ' ') ? "%s per \"%s\"" : "%s per %s", name,
                           pattern);
    return pool_printf(pool, "%s[%s]%s%s", scope_specs[subject->scope].name, pattern,
                       *name ? "." : "", name);
}

const char *change_name(struct pool *pool, const struct change *change)
{
    return spelled(pool, change, change->subject->label);
}

/* Most names can stand in a rule as they are, since a '*' or a pair of brackets matches itself. */
static const char *fit_for_a_rule(struct pool *pool, const char *name)
{
    long depth = 0;
    for (const char *at = name; *at && depth >= 0; at++)
        depth += (*at == '[') - (*at == ']');
    if (depth == 0 && !strchr(name, '\\'))
        return name;
    struct text out = {.pool = pool};
    for (; *name; name++) {
        text_add(&out, strchr("[]\\", *name) ? "\\" : "");
        text_add_char(&out, *name);
    }
    return text_string(&out);
}

const char *change_metric(struct pool *pool, const struct change *change)
{
    const struct subject *subject = change->subject;
    const char *name = subject->kernel ? subject->kernel : subject->label;
    return spelled(pool, change, fit_for_a_rule(pool, name ? name : ""));
}

struct sample change_measured(struct pool *pool, const struct change *change, int side)
{
    const struct sample *runs = &change->runs[side];
    struct sample measured = {pool_array(pool, runs->count, sizeof(double)), 0};
    for (size_t i = 0; i < runs->count; i++)
        if (!isnan(runs->values[i]))
            measured.values[measured.count++] = runs->values[i];
    return measured;
}

double change_median(struct pool *pool, const struct change *change, int side)
{
    struct sample measured = change_measured(pool, change, side);
    return measured.count > 0 ? sample_median(pool, measured) : NAN;
}

double subject_rise(struct pool *pool, const struct subject *subject, const char *name)
{
    const struct change *change = subject_change(subject, name);
    return change_median(pool, change, NEW) - change_median(pool, change, OLD);
}
