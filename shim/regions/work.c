#include "regions/work.h"

#include "core/clock.h"
#include "core/hot.h"
#include "core/window.h"
#include "regions/observe.h"
#include "regions/ranges.h"
#include "regions/tests.h"
#include "stacks/stacks.h"

/* Inline throughout, so that a list of items becomes that many additions. */

ALWAYS_INLINE void add_items(uint64_t *work, const struct work_item *items, size_t count,
                             uint64_t times)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        work[items[i].kind] += items[i].amount * times;
}

/*
 * This thread's place for the region of `theirs`. Cached: a worker thread, as in a backward pass,
 * makes many launches while the main thread stays in one region.
 */
ALWAYS_INLINE struct place *place_beside(struct shim_thread *thread, const struct place *theirs)
{
    struct regions_thread *own = &thread->regions;
    if (__builtin_expect(own->beside_theirs != theirs, 0)) {
        own->beside_own = place_at(thread, theirs->region);
        own->beside_theirs = theirs;
    }
    return own->beside_own;
}

ALWAYS_INLINE void add_other_work(struct place *place, uint64_t stamp,
                                  const struct work_item *items, size_t count)
{
    /* Two threads in one crowd are in two of its members: see range_weight. */
    place->stamp = place->is_crowd ? 0 : stamp;
    add_items(place->tally->other_work, items, count, 1);
}

ALWAYS_INLINE void add_to_other_threads(struct shim_thread *thread, const struct work_item *items,
                                        size_t count)
{
    uint64_t stamp = ++thread->regions.stamp;
    for (struct shim_thread *other = pushing_threads(); other; other = other->regions.next_listed) {
        struct place *theirs = place_of_thread(other);
        struct place *place = theirs ? place_beside(thread, theirs) : NULL;
        for (; place && place->stamp != stamp; place = place->parent)
            add_other_work(place, stamp, items, count);
    }
}

/* For a thread that is in a region of its own. */
static __attribute__((noinline)) void lend(struct shim_thread *thread,
                                           const struct work_item *items, size_t count)
{
    uint64_t stamp = ++thread->regions.stamp;
    for (struct shim_thread *other = pushing_threads(); other; other = other->regions.next_listed) {
        struct loan loan = loan_begin(thread, other);
        for (const struct place *theirs; (theirs = loan_next(&loan));) {
            struct place *place = place_at(thread, theirs->region);
            if (place && place->stamp != stamp)
                add_other_work(place, stamp, items, count);
        }
    }
}

ALWAYS_INLINE void add_to_regions(struct shim_thread *thread, const struct work_item *items,
                                  size_t count)
{
    struct place *current = thread->regions.current;
    if (!current) {
        add_to_other_threads(thread, items, count);
        return;
    }
    add_items(current->tally->work, items, count, 1);
    if (__builtin_expect(place_may_lend(current), 0)) {
        /* A copy, so that the common case need not keep the items in memory. */
        struct work_item copy[MAX_WORK_ITEMS];
        for (size_t i = 0; i < count; i++)
            copy[i] = items[i];
        lend(thread, copy, count);
    }
}

ALWAYS_INLINE void add_work(struct shim_thread *thread, const struct work_item *items, size_t count)
{
    if (!observing())
        return;
    add_to_regions(thread, items, count);
    struct region *range;
    for (uint32_t index = 0; (range = range_next_open(&index));) {
        struct place *place = place_at(thread, range);
        if (place)
            add_items(place->tally->work, items, count, range_weight(range));
    }
}

void work_add(struct shim_thread *thread, const struct work_item *items, size_t count)
{
    add_work(thread, items, count);
}

static void add_setup(struct place *place, uint64_t elapsed_ns, uint64_t copy_ns)
{
    if (elapsed_ns > copy_ns)
        place->tally->setup_ns += elapsed_ns - copy_ns;
}

static void add_lead(struct record_region_tally *tally, uint64_t reading, uint64_t wait_ns)
{
    if (!tally->latest_end.reading)
        return;
    uint64_t ns = clock_elapsed_ns(0, window_ticks_between(tally->latest_end.reading, reading));
    uint64_t waited_ns = wait_ns - tally->latest_end.wait_ns;
    tally->lead_ns += ns > waited_ns ? ns - waited_ns : 0;
}

/* A visit's set-up time runs until its first launch. Ends it for each open visit that had none. */
static __attribute__((noinline)) void end_setup(struct shim_thread *thread, uint64_t launch_ticks)
{
    struct regions_thread *own = &thread->regions;
    uint64_t reading = window_reading(window_load(), launch_ticks);
    for (struct place *place = own->current; place && !place->visit.launched;
         place = place->parent) {
        uint64_t start = __atomic_load_n(&place->tally->visit, __ATOMIC_RELAXED);
        place->visit.launched = true;
        add_setup(place, clock_elapsed_ns(0, window_ticks_between(start, reading)),
                  own->copy_ns - place->visit.copy_ns);
        add_lead(place->tally, reading, own->wait_ns);
    }
}

ALWAYS_INLINE void add_launch_to_range(struct shim_thread *thread, struct region *range,
                                       uint64_t launch_ticks, const struct work_item *items,
                                       size_t count)
{
    struct place *place = place_at(thread, range);
    struct visit *visit = &range->range_visit;
    if (!place)
        return;
    add_items(place->tally->work, items, count, range_weight(range));
    if (__atomic_load_n(&visit->launched, __ATOMIC_RELAXED) ||
        __atomic_exchange_n(&visit->launched, true, __ATOMIC_RELAXED))
        return;
    uint64_t ticks = window_ticks_between(__atomic_load_n(&visit->start_ticks, __ATOMIC_RELAXED),
                                          window_reading(window_load(), launch_ticks));
    add_setup(place, clock_elapsed_ns(0, ticks),
              __atomic_load_n(&visit->copy_ns, __ATOMIC_RELAXED));
}

ALWAYS_INLINE void add_launch(struct shim_thread *thread, uint64_t ticks,
                              const struct work_item *items, size_t count)
{
    const struct place *current = thread->regions.current;
    add_to_regions(thread, items, count);
    if (current && !current->visit.launched)
        end_setup(thread, ticks);
    struct region *range;
    for (uint32_t index = 0; (range = range_next_open(&index));)
        add_launch_to_range(thread, range, ticks, items, count);
}

HOT_CODE(regions)
void observe_launch_in_regions(struct shim_thread *thread, uint64_t start_ticks, uint64_t ns)
{
    const struct work_item items[] = {{WORK_LAUNCHES, 1}, {WORK_DISPATCH_NS, ns}};
    add_launch(thread, start_ticks, items, sizeof items / sizeof *items);
}

void observe_graph_launch(struct shim_thread *thread, uint64_t start_ticks, uint64_t ns,
                          uint64_t kernel_nodes)
{
    const struct work_item items[] = {
        {WORK_GRAPH_LAUNCHES, 1}, {WORK_REPLAYED_LAUNCHES, kernel_nodes}, {WORK_DISPATCH_NS, ns}};
    if (observing())
        add_launch(thread, start_ticks, items, sizeof items / sizeof *items);
}

ALWAYS_INLINE void add_to_site(struct shim_thread *thread, enum stack_use use,
                               struct python_line *line, uint64_t count, uint64_t bytes,
                               uint64_t ns)
{
    uint64_t weight = stack_sample(thread, use, line, count, bytes, ns);
    if (__builtin_expect(__atomic_load_n(&tests_in_use, __ATOMIC_RELAXED), 0))
        tests_count_calls(thread, thread->stacks.latest, weight * count);
}

void observe_copy(struct shim_thread *thread, uint64_t count, uint64_t bytes, uint64_t ns,
                  bool pageable, bool blocking)
{
    if (pageable)
        add_to_site(thread, STACK_PAGEABLE_COPY, python_line_if_any(thread), count, bytes, ns);
    if (!observing())
        return;
    const struct work_item items[] = {{WORK_COPIES, count},
                                      {WORK_COPY_BYTES, bytes},
                                      {WORK_COPY_NS, ns},
                                      {WORK_PAGEABLE_COPIES, pageable ? count : 0},
                                      {WORK_IMPLICIT_SYNCS, blocking}};
    add_work(thread, items, sizeof items / sizeof *items);
    thread->regions.copy_ns += ns;
    thread->regions.wait_ns += ns;
    struct region *range;
    for (uint32_t index = 0; (range = range_next_open(&index));)
        __atomic_fetch_add(&range->range_visit.copy_ns, ns, __ATOMIC_RELAXED);
}

void observe_sync(struct shim_thread *thread, uint64_t ns)
{
    const struct work_item items[] = {{WORK_SYNCS, 1}, {WORK_SYNC_NS, ns}};
    thread->regions.wait_ns += ns;
    add_work(thread, items, sizeof items / sizeof *items);
    add_to_site(thread, STACK_SYNC, thread->python.sync_line, 1, 0, ns);
}
