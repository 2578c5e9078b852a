/* Merges a record's regions: adds up the threads' counters, and children's work into parents. */
#include "report/merge/sites/sites.h"

#include <string.h>

#include "base/region_roles.h"
#include "report/merge/parts.h"
#include "report/merge/regions/name_uses.h"
#include "report/merge/regions/steps.h"

_Static_assert(sizeof(struct profile_work) == WORK_COUNT * sizeof(int64_t) &&
                   offsetof(struct profile_work, memory_ns) == WORK_MEMORY_NS * sizeof(int64_t),
               "struct profile_work follows enum region_work");

struct reading {
    struct profile *profile;
    const struct record *record;
    struct region_tree tree;
    struct name_uses names;
    uint64_t window_now; /* the window's clock when the process was last seen */
    uint64_t age_ticks;
    bool window_is_open;
    bool window_is_stale; /* other processes may have held it open since `window_now` */
    bool was_sampled;
    int64_t open_visits;
};

static int64_t larger(uint64_t a, uint64_t b)
{
    return profile_number(a > b ? a : b);
}

static uint64_t ticks_to_ns(const struct reading *reading, uint64_t ticks)
{
    return record_ticks_to_ns(ticks, reading->record->header->clock.ns_per_tick_q32);
}

static uint64_t ticks_at(const struct record_clock *clock, uint64_t ns)
{
    if (ns < clock->origin_ns || !clock->ns_per_tick_q32)
        return clock->origin_ticks;
    double ticks = (double)(ns - clock->origin_ns) * 0x1p32 / (double)clock->ns_per_tick_q32;
    return clock->origin_ticks + (ticks < 0x1p63 ? (uint64_t)ticks : 0);
}

static void read_window(struct reading *reading, const struct profile_process *process)
{
    const struct record *record = reading->record;
    const struct record_window *entry = record_first(record, RECORD_WINDOW, sizeof *entry);
    uint64_t word = entry ? entry->state.word : WINDOW_ONE_HOLDER;
    reading->window_is_open = window_word_is_open(word);
    uint64_t ticks = ticks_at(&record->header->clock, (uint64_t)process->last_ns);
    reading->window_now = window_reading(word, ticks);
    reading->age_ticks = ticks - record->header->clock.origin_ticks;
    if (reading->age_ticks > WINDOW_LONGEST_TICKS && reading->tree.in_order.count)
        profile_miss(reading->profile, "processes so old that a lifelong region's time is too low",
                     1, false);
    if (!entry)
        return;
    reading->window_is_stale =
        entry->shared_file && !reading->window_is_open && process_is_unfinished(process);
    if (entry->shared_file && reading->window_is_open && process_ended_by(process, END_SIGNAL))
        profile_miss(reading->profile,
                     "processes killed while holding the window open: it never closed again", 1,
                     false);
    const char *setting = record_name(record, entry->setting);
    struct profile_window window = {
        setting ? setting : "", profile_number(entry->state.openings),
        profile_number(
            ticks_to_ns(reading, window_ticks_between(entry->first_reading, reading->window_now)))};
    struct profile_window **merged = &reading->profile->annotations.window;
    if (!*merged)
        *merged = shape_new(reading->profile->pool, &window_shape);
    shape_merge(reading->profile->pool, &window_shape, *merged, &window);
}

static void add_work(struct profile_work *work, const uint64_t *amounts)
{
    int64_t sums[WORK_COUNT];
    memcpy(sums, work, sizeof sums);
    for (size_t i = 0; i < WORK_COUNT; i++)
        add_to(&sums[i], amounts[i]);
    memcpy(work, sums, sizeof sums);
}

static void add_open_visits(struct reading *reading, struct profile_region *region, uint64_t count,
                            uint64_t ticks)
{
    if (!ticks && !reading->window_is_open && !reading->window_is_stale)
        return;
    add_to(&region->open_calls, count);
    add_to(&region->total_ns, ticks_to_ns(reading, ticks));
    add_to(&reading->open_visits, count);
}

static void read_tallies(struct reading *reading)
{
    struct list tallies =
        record_entries(reading->record, RECORD_REGION_TALLY, sizeof(struct record_region_tally));
    for (size_t i = 0; i < tallies.count; i++) {
        const struct record_region_tally *tally = tallies.items[i];
        struct region_node *node = region_tree_find(&reading->tree, tally->region);
        if (!node)
            continue;
        struct profile_region *region = &node->region;
        uint64_t visit = tally->visit;
        duration_add_record(reading->record->pool, &region->visits, &tally->visits);
        uint64_t latest_ns = tally->latest_ns;
        if (latest_ns)
            duration_add(reading->record->pool, &region->visits, profile_number(latest_ns - 1));
        if (tally->visits.count >= node->most_calls)
            node->most_calls = tally->visits.count + 1;
        add_to(&region->total_ns, tally->resumed_ns);
        if (visit)
            add_open_visits(reading, region, !(visit & REGION_VISIT_RESUMED),
                            window_ticks_between(visit, reading->window_now));
        add_to(&region->setup_ns, tally->setup_ns);
        add_to(&region->transient_allocations, tally->transient_allocations);
        add_work(&region->work, tally->work);
        add_work(&region->other_threads, tally->other_work);
    }
}

static void add_counter(struct pool *pool, struct list *counters, struct list *peaks,
                        const struct profile_counter *counter, bool is_peak)
{
    shape_add(pool, counters, &counter_shape, counter);
    if (is_peak)
        shape_add(pool, peaks, &peak_shape, counter);
}

static void read_counters(struct reading *reading)
{
    const struct record *record = reading->record;
    struct profile_annotations *all = &reading->profile->annotations;
    struct list entries = record_entries(record, RECORD_COUNTER, sizeof(struct record_counter));
    for (size_t i = 0; i < entries.count; i++) {
        const struct record_counter *entry = entries.items[i];
        struct profile_counter counter = {record_name(record, entry->name),
                                          profile_number(entry->value)};
        if (!entry->updates || !counter.name ||
            strnlen(counter.name, REGION_NAME_MAX_BYTES + 1) > REGION_NAME_MAX_BYTES)
            continue;
        struct region_node *node = region_tree_find(&reading->tree, entry->region);
        bool is_in_total = !node || node->entry.kind != REGION_RANGE;
        counter.name = name_uses_add_counter(&reading->names, entry, counter.name,
                                             is_in_total ? entry->updates : 0);
        if (is_in_total)
            add_counter(reading->profile->pool, &all->counters, &all->peaks, &counter,
                        entry->is_peak);
        for (; node; node = node->parent)
            add_counter(record->pool, &node->region.counters, &node->region.peaks, &counter,
                        entry->is_peak);
    }
}

static void read_sampled(struct profile_sampled *sampled, const struct record_sampled *entry)
{
    int64_t *const states[ACTIVITY_COUNT] = {
        [ACTIVITY_LAUNCH] = &sampled->launch_ns,       [ACTIVITY_COPY] = &sampled->copy_ns,
        [ACTIVITY_SYNC] = &sampled->sync_ns,           [ACTIVITY_QUERY_SPIN] = &sampled->sync_ns,
        [ACTIVITY_LOCK_WAIT] = &sampled->lock_wait_ns,
    };
    for (size_t i = 0; i < SAMPLED_SLOTS; i++) {
        uint64_t ns = entry->state_ns[i];
        add_to(i < ACTIVITY_COUNT && states[i] ? states[i] : &sampled->host_ns, ns);
        add_to(&sampled->self_ns, ns);
        add_to(&sampled->thread_ns, ns);
    }
    add_to(&sampled->samples, entry->samples);
    add_to(&sampled->elapsed_ns, entry->elapsed_ns);
}

static void read_sampler(struct reading *reading)
{
    const struct record_sampler *entry =
        record_first(reading->record, RECORD_SAMPLER, sizeof *entry);
    struct profile_sampler **sampler = &reading->profile->annotations.sampler;
    if (!entry)
        return;
    if (!*sampler)
        *sampler = shape_new(reading->profile->pool, &sampler_shape);
    (*sampler)->hz = entry->hz;
    add_to(&(*sampler)->rounds, entry->rounds);
    read_sampled(&(*sampler)->outside_regions, &entry->outside_regions);
    reading->was_sampled = entry->rounds > 0;
    if (!reading->was_sampled && reading->tree.in_order.count)
        profile_miss(reading->profile, "processes that the sampler never looked at", 1, false);
}

static void read_shared(struct reading *reading, struct region_node *node)
{
    const struct record_region *entry = &node->entry;
    struct profile_region *region = &node->region;
    add_open_visits(reading, region, entry->open_ranges,
                    record_open_range_ticks(entry, reading->window_now, reading->age_ticks));
    region->calls = profile_sum(region->visits.count, region->open_calls);
    region->total_ns = profile_sum(region->total_ns, region->visits.total_ns);
    region->self_ns = region->total_ns;
    if (entry->first_ns)
        region->first_ns = profile_number(entry->first_ns - 1);
    region->live_bytes = profile_number(entry->live_bytes);
    region->peak_bytes = larger(entry->peak_bytes, entry->live_bytes);
    region->growing_calls = profile_number(entry->growing_calls);
    if (entry->highest_end_bytes > entry->first_end_bytes)
        region->growth_bytes = profile_number(entry->highest_end_bytes - entry->first_end_bytes);
    if (entry->growth.latest_call || !entry->growing_calls)
        region->growth_pace_bytes = profile_number(
            growth_pace_bytes(entry->growth, node->most_calls, entry->growing_calls));
    region->stack_peak_bytes = profile_number(entry->stack_peak_bytes);
    region->host_allocs = profile_number(entry->host_allocs);
    region->host_alloc_bytes = profile_number(entry->host_alloc_bytes);
    region->host_live_bytes = profile_number(entry->host_live_bytes);
    region->host_peak_bytes = larger(entry->host_peak_bytes, entry->host_live_bytes);
    if (reading->was_sampled && (entry->kind == REGION_PUSHED || entry->kind == REGION_REMOTE)) {
        region->sampled = shape_new(reading->record->pool, &sampled_shape);
        read_sampled(region->sampled, &entry->sampled);
    }
}

/* Stored in baselines, so it must never change. Mixed at the end, since these are added up. */
static uint64_t lasting_hash(const char *name)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = 1;
    for (; *name; name++)
        hash = (hash ^ hash >> 29 ^ (unsigned char)*name) * odd;
    return (hash ^ hash >> 32) * odd;
}

/* Regions are numbered as they are first entered. The hash fits a double, for JSON's readers. */
static void read_histories(const struct list *nodes)
{
    uint64_t before = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        struct region_node *node = nodes->items[i];
        if (node->parent || node->entry.kind == REGION_MARK ||
            !region_names_a_test(node->region.name))
            continue;
        node->region.history = (int64_t)(before >> 11);
        before += lasting_hash(node->region.name);
    }
}

static void add_to_parent(struct pool *pool, const struct region_node *node)
{
    const struct profile_region *child = &node->region;
    struct profile_region *parent = &node->parent->region;
    node->parent->has_shown_child = true;
    if (child->sampled && parent->sampled)
        parent->sampled->thread_ns =
            profile_sum(parent->sampled->thread_ns, child->sampled->thread_ns);
    if (node->entry.kind != REGION_PUSHED)
        return;
    shape_merge(pool, &work_shape, &parent->work, &child->work);
    parent->self_ns = parent->self_ns > child->total_ns ? parent->self_ns - child->total_ns : 0;
}

/* A region that was entered only outside the window, or before a reset, has nothing to show. */
static bool is_shown(const struct region_node *node)
{
    const struct profile_region *region = &node->region;
    return node->has_shown_child || region->calls || region->total_ns || region->counters.count ||
           (region->sampled && region->sampled->samples) ||
           memcmp(&region->work, &(struct profile_work){0}, sizeof region->work) != 0;
}

void merge_regions(struct profile *profile, const struct record *record, int64_t process)
{
    struct reading reading = {profile, record, .tree = region_tree_read(record),
                              .names = name_uses_begin(profile, record)};
    const struct list *nodes = &reading.tree.in_order;
    size_t recorded = record_entries(record, RECORD_REGION, sizeof(struct record_region)).count;
    profile_miss(profile, "regions that could not be read", (int64_t)(recorded - nodes->count),
                 true);

    read_window(&reading, profile->job.processes.items[process]);
    read_sampler(&reading);
    read_tallies(&reading);
    read_counters(&reading);
    read_histories(nodes);
    for (size_t i = 0; i < nodes->count; i++)
        read_shared(&reading, nodes->items[i]);
    for (size_t i = nodes->count; i-- > 0;) {
        const struct region_node *node = nodes->items[i];
        if (node->parent && is_shown(node))
            add_to_parent(record->pool, node);
    }
    for (size_t i = 0; i < nodes->count; i++) {
        struct region_node *node = nodes->items[i];
        if (!is_shown(node))
            continue;
        name_uses_add_region(&reading.names, node);
        shape_add(profile->pool, &profile->annotations.regions, &region_shape, &node->region);
    }
    merge_step(profile, record, &reading.tree, profile->job.processes.items[process]);
    if (record->header->end == RECORD_END_EXIT)
        profile_miss(profile, RECORD_UNPOPPED_REGIONS, reading.open_visits, false);
    if (reading.window_is_stale)
        profile_miss(profile, "open regions whose time inside the window may be too low",
                     reading.open_visits, false);
    merge_call_sites(profile, record, &reading.tree, process);
    name_uses_end(&reading.names);
}
