/* The regions' part of a thread's buffer (core/thread.h). tree.h defines places. */
#ifndef SHIM_REGIONS_THREAD_STATE_H
#define SHIM_REGIONS_THREAD_STATE_H

#include "core/lockfree_maps.h"
#include "record/regions.h"

enum { RECENT_PLACE_BITS = 7 };

struct regions_thread {
    struct place *current;   /* the innermost open region; other threads read it */
    struct place **guess;    /* predicts the next push: a first_inside or next_beside */
    uint32_t skipped;        /* open pushes beyond a limit, which have no place */
    uint32_t skipped_holder; /* which of them holds the window open, from 1; or 0 */
    bool is_listed;          /* among the threads that push */
    bool forwarding;         /* inside the real libnvToolsExt: its callbacks must not count */
    struct shim_thread *next_listed;
    uint64_t stamp; /* numbers the walks of add_to_other_threads; see place.stamp */
    /* A one-item cache: another thread's place, and this thread's place for the same region. */
    const struct place *beside_theirs;
    struct place *beside_own;
    uint64_t copy_ns;         /* so far, in regions */
    uint64_t wait_ns;         /* in syncs and copies so far */
    struct counter *counters; /* those given in no region */
    struct id_map places;     /* by region id */

    /* A two-way cache of pushed places, hashed by the name's address and the parent. */
    struct place *recent[(1 << RECENT_PLACE_BITS) + 1];
};

#endif
