/*
 * The tree of regions, which all threads share. A region is one name under one parent. A place is
 * one thread's private state for one region, with its tally: that thread's figures in the record.
 */
#ifndef SHIM_REGIONS_TREE_H
#define SHIM_REGIONS_TREE_H

#include "base/region_roles.h"
#include "core/thread.h"
#include "record/regions.h"
#include "regions/label.h"

/*
 * A visit in progress. A place has at most one, from push to pop. A range region has one for all
 * threads, which lasts while any range of that name is open.
 */
struct visit {
    uint64_t start_ticks;  /* for a range, on the window's clock */
    uint64_t first_serial; /* memory_serial at the start */
    uint64_t copy_ns; /* for a place, the thread's copy_ns at the start; for a range, since then */
    bool launched;    /* it has had a launch, which ends its set-up time */
    uint8_t lends_to; /* for a place, the roles that may take its work: see lending.h */
};

struct region {
    struct record_region *entry;
    struct region *parent;
    const struct label *label;
    const struct label *domain; /* NULL for the default one */
    uint32_t id;
    uint32_t depth;       /* from 1 */
    uint32_t range;       /* its number among the ranges, or 0 */
    bool is_first;        /* of those with its label, which may be an id */
    bool is_novel;        /* it, or a region around it, is the first with its label or domain */
    bool is_crowd;        /* it, or a region around it, stands for many */
    uint8_t role;         /* enum region_role */
    uint8_t roles_inside; /* its own, and those of the regions around it */
    uint32_t likeness;
    uint32_t test;       /* the id of the test or the fixtures that it is in, or 0 */
    bool is_growth_busy; /* a thread is writing entry->growth */
    struct visit range_visit;
};

/* What a launch reads comes first, in one cache line. */
struct place {
    struct place *parent;
    struct record_region_tally *tally;
    uint64_t stamp; /* of the last walk that added other_work here, so that none adds twice */
    struct visit visit;
    struct region *region;

    const char *text; /* this and the next six are copied from the region, for speed */
    const struct label *domain;
    struct record_region *entry;
    uint32_t id;
    bool opens_window;
    uint8_t match;
    bool is_crowd;
    bool is_on_main_thread;
    int level; /* among the places of its domain, from 0 */
    /* Predictions: the place last pushed right after entering this one, and after leaving it. */
    struct place *first_inside, *next_beside;
    struct counter *counters;
};

enum { MAX_RANGE_NAMES = 8192 };

/* NULL past a limit, which is counted under `missed`. */
struct region *region_child(struct region *parent, const struct label *label,
                            const struct label *domain, enum region_kind kind);

void region_miss_beyond_limit(void);

struct region *region_by_id(uint32_t id);
uint32_t region_last_id(void);

/* The regions that are ranges, numbered from 1. NULL for one that is still being made. */
struct region *region_range_at(uint32_t index);
uint32_t region_range_count(void);

struct place *place_make(struct shim_thread *thread, struct region *region);

/* NULL if `region` is, or if there is no memory. */
static inline struct place *place_at(struct shim_thread *thread, struct region *region)
{
    if (!region)
        return NULL;
    struct place *place = id_map_get(&thread->regions.places, region->id);
    return place ? place : place_make(thread, region);
}

/* The thread's place at a child of its current region. */
struct place *place_below(struct shim_thread *thread, const struct label *label,
                          const struct label *domain, enum region_kind kind);

extern struct shim_thread *latest_pushing_thread __attribute__((visibility("hidden")));

/* The threads that have ever pushed a region, linked by `next_listed`. */
static inline struct shim_thread *pushing_threads(void)
{
    return __atomic_load_n(&latest_pushing_thread, __ATOMIC_ACQUIRE);
}

void pushing_threads_add(struct shim_thread *thread);

/* Acquire: the place was whole before its thread entered it. */
static inline struct place *place_of_thread(struct shim_thread *thread)
{
    return __atomic_load_n(&thread->regions.current, __ATOMIC_ACQUIRE);
}

/* The thread's current region, else one that another thread is in, else NULL. */
struct region *region_around(struct shim_thread *thread);

void tree_after_fork(void);

#endif
