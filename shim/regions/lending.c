#include "regions/lending.h"

#include "core/hot.h"
#include "core/recorder.h"

HOT_DATA uint8_t borrowing_roles;

enum { SEVERAL_THREADS = 0x80 };

/* The roles that were pushed, and SEVERAL_THREADS. Others count once two outermost ones differ. */
static uint8_t seen;
static const struct region *first_outermost;

/* Whichever of two threads notes its bits last gets both, and publishes them. */
static void note_seen(uint8_t bits)
{
    if ((__atomic_load_n(&seen, __ATOMIC_RELAXED) & bits) == bits)
        return;
    uint8_t all = __atomic_or_fetch(&seen, bits, __ATOMIC_RELAXED);
    if (all & SEVERAL_THREADS)
        __atomic_fetch_or(&borrowing_roles, all, __ATOMIC_RELAXED);
}

/* Acquire and release: the region that won is read by the threads that lost. */
static bool is_unlike_the_first(const struct region *outermost)
{
    const struct region *first = __atomic_load_n(&first_outermost, __ATOMIC_ACQUIRE);
    if (!first && __atomic_compare_exchange_n(&first_outermost, &first, outermost, false,
                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return false;
    return first->likeness != outermost->likeness;
}

void lending_prepare(struct shim_thread *thread, struct place *place)
{
    const struct region *region = place->region;
    uint8_t inside = region->roles_inside & (REGION_IS_STEP | REGION_IS_TEST);
    bool is_main = thread->record->tid == recorder_header()->pid;
    __atomic_store_n(&place->is_on_main_thread, is_main, __ATOMIC_RELAXED);
    place->visit.lends_to =
        (inside ^ (REGION_IS_STEP | REGION_IS_TEST)) | (inside || is_main ? 0 : REGION_IS_OTHER);
    note_seen(inside | (!region->parent && is_unlike_the_first(region) ? REGION_IS_OTHER : 0) |
              (pushing_threads()->regions.next_listed ? SEVERAL_THREADS : 0));
}

static bool is_like_one_of(const struct region *theirs, const struct place *own)
{
    while (own && own->region->likeness != theirs->likeness)
        own = own->parent;
    return own != NULL;
}

static bool is_helper_of(const struct place *own, const struct place *their_outermost)
{
    while (own->parent)
        own = own->parent;
    return __atomic_load_n(&their_outermost->is_on_main_thread, __ATOMIC_RELAXED) ||
           __atomic_load_n(&their_outermost->visit.start_ticks, __ATOMIC_RELAXED) <=
               own->visit.start_ticks;
}

/* Finds the nearest place from `next` up that does not just follow the one around it. */
static void settle(struct loan *loan)
{
    uint8_t lends_to = loan->own->visit.lends_to;
    const struct place *theirs = loan->next;
    for (;; theirs = theirs->parent) {
        if (theirs->region->role != REGION_IS_OTHER)
            loan->takes = lends_to & theirs->region->role;
        else if (is_like_one_of(theirs->region, loan->own))
            loan->takes = false;
        else if (!theirs->parent)
            loan->takes = (lends_to & REGION_IS_OTHER) && is_helper_of(loan->own, theirs);
        else
            continue;
        break;
    }
    loan->settled_up_to = theirs->parent;
}

struct loan loan_begin(const struct shim_thread *thread, struct shim_thread *other)
{
    const struct place *own = thread->regions.current;
    const struct place *theirs = other == thread ? NULL : place_of_thread(other);
    if (theirs && (theirs->region->roles_inside & own->region->roles_inside & REGION_IS_TEST))
        theirs = NULL;
    return (struct loan){own, theirs, theirs, false};
}

const struct place *loan_next(struct loan *loan)
{
    while (loan->next) {
        const struct place *place = loan->next;
        if (place == loan->settled_up_to)
            settle(loan);
        loan->next = loan->takes ? place->parent : loan->settled_up_to;
        if (loan->takes)
            return place;
    }
    return NULL;
}

struct region *region_borrowing_from(const struct shim_thread *thread)
{
    if (!thread->regions.current || !place_may_lend(thread->regions.current))
        return NULL;
    for (struct shim_thread *other = pushing_threads(); other; other = other->regions.next_listed) {
        struct loan loan = loan_begin(thread, other);
        const struct place *place = loan_next(&loan);
        if (place)
            return place->region;
    }
    return NULL;
}

void lending_after_fork(void)
{
    borrowing_roles = seen = 0;
    first_outermost = NULL;
}
