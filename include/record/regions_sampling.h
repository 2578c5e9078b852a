/*
 * The sampler's logic, shared by the shim's sampler thread and `gpuprof run`. A round looks at
 * every thread once, and adds the time since the last round to its current region and activity.
 */
#ifndef RECORD_REGIONS_SAMPLING_H
#define RECORD_REGIONS_SAMPLING_H

#include <stddef.h>

#include "record/regions.h"

struct sampling {
    struct record_sampler *entry;
    struct record_region *(*find_region)(void *context, uint32_t id); /* or NULL */
    void *context;
    uint64_t round;
    uint64_t elapsed_ns;
};

/* Atomic only because a reset may zero the figure meanwhile. */
static inline void sampling_add(uint64_t *figure, uint64_t amount)
{
    __atomic_fetch_add(figure, amount, __ATOMIC_RELAXED);
}

/* Adds the round's time to `elapsed_ns`, once a round. False if that was done already. */
static inline bool sampling_pass(const struct sampling *sampling, struct record_sampled *sampled)
{
    if (__atomic_exchange_n(&sampled->last_round, sampling->round, __ATOMIC_RELAXED) ==
        sampling->round)
        return false;
    sampling_add(&sampled->elapsed_ns, sampling->elapsed_ns);
    return true;
}

static inline void sampling_bill(const struct sampling *sampling, uint32_t id, uint32_t activity)
{
    struct record_region *region = id ? sampling->find_region(sampling->context, id) : NULL;
    if ((id && !region) || activity >= SAMPLED_SLOTS)
        return;
    struct record_sampled *sampled = region ? &region->sampled : &sampling->entry->outside_regions;
    sampling_add(&sampled->samples, 1);
    sampling_add(&sampled->state_ns[activity], sampling->elapsed_ns);
    while (sampling_pass(sampling, sampled) && region && region->parent &&
           (region = sampling->find_region(sampling->context, region->parent)))
        sampled = &region->sampled;
}

/* A remote accelerator counts as one more thread. */
static inline void sampling_begin_round(struct sampling *sampling, uint64_t elapsed_ns)
{
    sampling->round++;
    sampling->elapsed_ns = elapsed_ns;
    sampling_add(&sampling->entry->rounds, 1);
    uint32_t remote = __atomic_load_n(&sampling->entry->remote_region, __ATOMIC_RELAXED);
    if (remote)
        sampling_bill(sampling, remote, ACTIVITY_HOST);
}

static inline void sampling_look(const struct sampling *sampling,
                                 const struct record_thread *thread)
{
    if (__atomic_load_n(&thread->live, __ATOMIC_RELAXED))
        sampling_bill(sampling, __atomic_load_n(&thread->region, __ATOMIC_RELAXED),
                      record_doing_activity(__atomic_load_n(&thread->doing, __ATOMIC_RELAXED)));
}

/* From half to one and a half periods, so that rounds never fall in step with the program. */
static inline uint64_t sampling_jitter_ns(uint64_t period_ns, uint64_t *random)
{
    *random = *random * UINT64_C(6364136223846793005) + 1;
    return period_ns / 2 + (period_ns * (*random >> 44) >> 20);
}

static inline uint64_t sampling_pause_ns(uint32_t hz, uint64_t *random)
{
    return sampling_jitter_ns(1000000000 / hz, random);
}

#endif
