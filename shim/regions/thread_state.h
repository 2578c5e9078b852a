/* This source's private part of a thread's buffer. */
#ifndef SHIM_REGIONS_THREAD_STATE_H
#define SHIM_REGIONS_THREAD_STATE_H

#include "core/lockfree_maps.h"
#include "record/regions.h"

enum { RECENT_PLACE_BITS = 7 };

struct regions_thread {
    struct place *current; /* the innermost open region; other threads read it */
    struct place **guess;  /* at the next push: a member of the place last entered or left */
    uint32_t skipped;      /* open pushes beyond a limit, which have no place */
    bool is_listed;        /* among the threads that push */
    bool forwarding;       /* inside a real libnvToolsExt, whose echo must not count */
    struct shim_thread *next_listed;
    uint64_t stamp; /* counts walks over places, so that each is met once */
    /* The other thread's place that this one last worked beside, and its own for that region. */
    const struct place *beside_theirs;
    struct place *beside_own;
    uint64_t copy_ns;         /* so far, in regions */
    struct counter *counters; /* those given in no region */
    struct id_map places;     /* by region id */

    /* By the address of the name, and the parent. */
    struct place *recent[(1 << RECENT_PLACE_BITS) + 1];
};

#endif
