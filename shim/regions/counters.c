#include "regions/counters.h"

#include "core/missed.h"
#include "core/names.h"
#include "core/peak.h"
#include "core/private.h"
#include "core/recorder.h"
#include "core/window.h"
#include "regions/ranges.h"
#include "regions/visits.h"

enum { MAX_COUNTERS_IN_REGION = 256, OWNER_ID_BITS = 16 };

struct counter {
    struct counter *next;
    const char *name;
    struct record_counter *entry;
};

/*
 * Part of the owner id that given_host_alloc returns, so that a forked child ignores frees of
 * its parent's allocations.
 */
static uint16_t fork_count;

static struct shim_thread *counting_thread(void)
{
    struct shim_thread *thread = thread_current();
    return thread && window_is_open() ? thread : NULL;
}

static struct counter *counter_make(uint32_t region, const char *name, bool is_peak)
{
    const struct record_name *stored = name_store(name, strnlen(name, LABEL_MAX_BYTES));
    struct record_counter *entry = stored ? recorder_alloc(sizeof *entry) : NULL;
    struct counter *counter = entry ? private_alloc(sizeof *counter) : NULL;
    if (!counter)
        return NULL;
    entry->region = region;
    entry->name = stored->id;
    entry->is_peak = is_peak;
    recorder_publish(entry, RECORD_COUNTER, offsetof(struct record_counter, updates));
    *counter = (struct counter){NULL, stored->text, entry};
    return counter;
}

static void count_in(struct counter **link, uint32_t region, const struct gpuprof_counter *given)
{
    const char *name = given->name ? given->name : label_exact(NULL)->text;
    bool is_peak = given->is_peak;
    size_t passed = 0;
    for (; *link && strncmp((*link)->name, name, LABEL_MAX_BYTES) != 0; link = &(*link)->next)
        passed++;
    if (!*link && passed < MAX_COUNTERS_IN_REGION)
        *link = counter_make(region, name, is_peak);
    if (!*link) {
        missed_add(RECORD_MISSED_COUNTS, "values of counters beyond 256 in one region", 1);
        return;
    }
    struct record_counter *entry = (*link)->entry;
    if (entry->is_peak != is_peak) {
        missed_add(RECORD_MISSED_COUNTS, "values of counters used both as a sum and as a peak", 1);
        return;
    }
    entry->value = record_counter_join(entry->value, given->value, is_peak);
    entry->updates++;
}

static void count_in_ranges(struct shim_thread *thread, const struct gpuprof_counter *given)
{
    struct region *range;
    for (uint32_t index = 0; (range = range_next_open(&index));) {
        struct place *place = place_at(thread, range);
        if (place)
            count_in(&place->counters, place->id, given);
    }
}

void given_counter(const struct gpuprof_counter *given)
{
    struct shim_thread *thread = counting_thread();
    if (!thread)
        return;
    struct place *place = thread->regions.current;
    if (place)
        count_in(&place->counters, place->id, given);
    else
        count_in(&thread->regions.counters, 0, given);
    count_in_ranges(thread, given);
}

static struct region *own_region(const struct shim_thread *thread)
{
    if (thread && thread->regions.current)
        return thread->regions.current->region;
    if (thread)
        missed_add(RECORD_MISSED_DETAIL, "stack peaks and host allocations given in no region", 1);
    return NULL;
}

void given_stack_peak(uint64_t bytes)
{
    for (struct region *region = own_region(counting_thread()); region; region = region->parent)
        raise_to(&region->entry->stack_peak_bytes, bytes);
}

uint32_t given_host_alloc(uint64_t bytes)
{
    struct region *owner = own_region(counting_thread());
    for (struct region *region = owner; region; region = region->parent) {
        struct record_region *entry = region->entry;
        __atomic_fetch_add(&entry->host_allocs, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&entry->host_alloc_bytes, bytes, __ATOMIC_RELAXED);
        raise_to(&entry->host_peak_bytes,
                 __atomic_add_fetch(&entry->host_live_bytes, bytes, __ATOMIC_RELAXED));
    }
    return owner ? (uint32_t)fork_count << OWNER_ID_BITS | owner->id : 0;
}

/* Subtracts, but not below zero: the program may report more freed than allocated. */
static void take_off(uint64_t *live, uint64_t bytes)
{
    uint64_t seen = __atomic_load_n(live, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(live, &seen, seen > bytes ? seen - bytes : 0, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

void given_host_free(uint32_t owner, uint64_t bytes)
{
    if (owner >> OWNER_ID_BITS != fork_count)
        return;
    for (struct region *region = region_by_id((uint16_t)owner); region; region = region->parent)
        take_off(&region->entry->host_live_bytes, bytes);
}

void given_visit(const char *name, const struct gpuprof_visit *visit)
{
    struct shim_thread *thread = visit ? counting_thread() : NULL;
    struct place *place =
        thread ? place_below(thread, label_folded(name), NULL, REGION_RECORDED) : NULL;
    if (!place)
        return;
    struct record_region_tally *tally = place->tally;
    visit_count(place, visit->total_ns < INT64_MAX ? visit->total_ns : INT64_MAX);
    tally->work[WORK_LAUNCHES] += visit->launches;
    tally->work[WORK_SYNCS] += visit->syncs;
    tally->work[WORK_COPY_NS] += visit->copy_ns;
    tally->work[WORK_DISPATCH_NS] += visit->dispatch_ns;
    tally->setup_ns += visit->setup_ns;
    tally->transient_allocations += visit->transient_allocations;
    for (size_t i = 0; visit->counters && i < visit->counter_count; i++) {
        count_in(&place->counters, place->id, &visit->counters[i]);
        count_in_ranges(thread, &visit->counters[i]);
    }
}

void counters_after_fork(void)
{
    fork_count++;
}
