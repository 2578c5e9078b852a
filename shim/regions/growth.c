#include "regions/growth.h"

#include "core/peak.h"

/* Acquire and release order the writers. A thread that finds another at it does not wait. */
static void note_rise(struct place *place, uint64_t bytes)
{
    __atomic_fetch_add(&place->entry->growing_calls, 1, __ATOMIC_RELAXED);
    if (__atomic_test_and_set(&place->region->is_growth_busy, __ATOMIC_ACQUIRE))
        return;
    growth_add_rise(&place->entry->growth, place->tally->visits.count + 1, bytes);
    __atomic_clear(&place->region->is_growth_busy, __ATOMIC_RELEASE);
}

__attribute__((noinline)) void growth_note_visit(struct place *place, uint64_t ns)
{
    struct record_region *entry = place->entry;
    uint64_t none = 0;
    uint64_t live = __atomic_load_n(&entry->live_bytes, __ATOMIC_RELAXED);
    uint64_t highest = __atomic_load_n(&entry->highest_end_bytes, __ATOMIC_RELAXED);
    if (__atomic_compare_exchange_n(&entry->first_ns, &none, ns + 1, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        __atomic_store_n(&entry->first_end_bytes, live, __ATOMIC_RELAXED);
    else if (live > highest)
        note_rise(place, live - highest);
    raise_to(&entry->highest_end_bytes, live);
}
