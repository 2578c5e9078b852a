/*
 * Tells memory that keeps growing with a region's calls from a cache that warms up and settles, in
 * constant room. A *rise* is a call that ends with more live than any before it. Only the rises of
 * the later calls matter, so they are kept for the last two octaves of call numbers: an octave runs
 * from one power of two to the next, and two are a half to three quarters of all calls.
 */
#ifndef RECORD_REGIONS_GROWTH_H
#define RECORD_REGIONS_GROWTH_H

#include <stdbool.h>
#include <stdint.h>

struct record_rises {
    uint64_t count;
    uint64_t bytes;
    uint64_t first_call;
};

struct record_growth {
    uint64_t latest_call;           /* of a rise, from 1; 0 before the first */
    struct record_rises octaves[2]; /* that of latest_call, and the one before */
};

static inline int growth_octave(uint64_t call)
{
    return 63 - __builtin_clzll(call | 1);
}

/* Forgets the octaves that are too old once there have been so many calls. */
static inline void growth_advance(struct record_growth *growth, uint64_t calls)
{
    int passed = growth_octave(calls) - growth_octave(growth->latest_call);
    for (int i = 0; i < passed && i < 2; i++) {
        growth->octaves[1] = growth->octaves[0];
        growth->octaves[0] = (struct record_rises){0};
    }
}

/* Each thread numbers its own calls, so `call` may lie before the latest. */
static inline void growth_add_rise(struct record_growth *growth, uint64_t call, uint64_t bytes)
{
    growth_advance(growth, call);
    growth->latest_call = call > growth->latest_call ? call : growth->latest_call;
    struct record_rises *rises = &growth->octaves[0];
    if (rises->count++ == 0)
        rises->first_call = growth->latest_call;
    rises->bytes += bytes;
}

/*
 * The bytes that a call adds, if the rises go on at their pace to the last of `calls`; else 0.
 * Three late rises are enough only if they are most of `all_rises`: a cache that meets inputs of
 * random sizes rises often at first, and then ever more rarely.
 */
static inline uint64_t growth_pace_bytes(struct record_growth growth, uint64_t calls,
                                         uint64_t all_rises)
{
    calls = calls > growth.latest_call ? calls : growth.latest_call;
    growth_advance(&growth, calls);
    const struct record_rises *now = &growth.octaves[0], *before = &growth.octaves[1];
    uint64_t count = now->count + before->count;
    if (count < 3 || all_rises < 4 || (count == 3 && all_rises > 5))
        return 0;
    uint64_t first_call = before->count ? before->first_call : now->first_call;
    double spacing = (double)(growth.latest_call - first_call) / (double)(count - 1);
    spacing = spacing > 1 ? spacing : 1;
    if ((double)(calls - growth.latest_call) > 2 * spacing + 1)
        return 0;
    return (uint64_t)((double)(now->bytes + before->bytes) / (double)count / spacing);
}

#endif
