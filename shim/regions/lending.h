/*
 * Which of other threads' regions a thread *lends* its work to. A step includes all that the
 * process does meanwhile, unless that is another step's. For the roles, see base/region_roles.h.
 *
 * A thread in no region lends to every region. For one in regions of its own:
 *
 * - A test takes its work unless it is in a test itself, and a step unless it is in a step.
 * - A region that is like one of its own takes none: the two threads are peers.
 * - Any other region does as the region around it does.
 * - An outermost one takes the work if the thread is a helper: it is in no step or test, and is not
 *   the main thread, and either the region is the main thread's or it was entered first.
 */
#ifndef SHIM_REGIONS_LENDING_H
#define SHIM_REGIONS_LENDING_H

#include "regions/tree.h"

/*
 * The roles of the regions that may take another thread's work: none until two threads have pushed
 * regions. It only gains bits, and guards no data.
 */
extern uint8_t borrowing_roles __attribute__((visibility("hidden")));

/* False proves that no other thread's region takes the work that is done in `place`. */
static inline bool place_may_lend(const struct place *place)
{
    return place->visit.lends_to & __atomic_load_n(&borrowing_roles, __ATOMIC_RELAXED);
}

/* Before a thread enters a place on the slow path, as it does at least the first time. */
void lending_prepare(struct shim_thread *thread, struct place *place);

/* A walk over those of one other thread's open regions that take this thread's work. */
struct loan {
    const struct place *own;
    const struct place *next;
    const struct place *settled_up_to; /* `takes` holds for `next` and the places above, to here */
    bool takes;
};

struct loan loan_begin(const struct shim_thread *thread, struct shim_thread *other);

/* The other thread's next place, innermost first; NULL after the last. */
const struct place *loan_next(struct loan *loan);

/* The innermost region of some other thread that takes the work of one in a region, or NULL. */
struct region *region_borrowing_from(const struct shim_thread *thread);

void lending_after_fork(void);

#endif
