/* Attributes a driver call's work (counts, bytes and time) to regions. */
#ifndef SHIM_REGIONS_WORK_H
#define SHIM_REGIONS_WORK_H

#include "regions/lending.h"
#include "regions/observe.h"
#include "regions/ranges.h"
#include "regions/tree.h"

enum { MAX_WORK_ITEMS = 5 }; /* of one call */

struct work_item {
    enum region_work kind;
    uint64_t amount;
};

/*
 * Adds the work to every open range and to the thread's innermost region. It is also added once to
 * the `other_work` of each region of another thread that takes it: see lending.h.
 */
void work_add(struct shim_thread *thread, const struct work_item *items, size_t count);

void observe_launch_in_regions(struct shim_thread *thread, uint64_t start_ticks, uint64_t ns);

/* A kernel launch that was not captured. The rules at the top of observe.h apply. */
static inline void observe_launch(struct shim_thread *thread, uint64_t start_ticks, uint64_t ns)
{
    if (!observing())
        return;
    const struct place *place = thread->regions.current;
    if (__builtin_expect(
            place && place->visit.launched && !ranges_are_open() && !place_may_lend(place), 1)) {
        place->tally->work[WORK_LAUNCHES]++;
        place->tally->work[WORK_DISPATCH_NS] += ns;
    } else {
        observe_launch_in_regions(thread, start_ticks, ns);
    }
}

#endif
