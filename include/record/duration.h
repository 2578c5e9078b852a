/*
 * A tally of durations with a log-scale histogram. All zeroes is the empty tally.
 *
 * Buckets are 8 ns wide below 128 ns. From there on each power of two has eight, so a bucket's
 * middle is within 6.25% of any value in it. The last one, at about 9 hours, has no upper end.
 */
#ifndef RECORD_DURATION_H
#define RECORD_DURATION_H

#include <stdint.h>

enum { DURATION_BUCKETS = 320 };

struct record_duration {
    uint64_t count;
    uint64_t total_ns;
    uint64_t inverted_min_ns; /* ~min_ns, so that zero means none yet */
    uint64_t max_ns;
    uint32_t buckets[DURATION_BUCKETS]; /* in proportion to count; see record_duration_halve */
};

static inline unsigned duration_bucket(uint64_t ns)
{
    /* "63 ^" is "63 -", in the form that compiles to one instruction. */
    unsigned top_bit = 63 ^ (unsigned)__builtin_clzll(ns | 64);
    unsigned bucket = (top_bit - 6) * 8 + (unsigned)(ns >> (top_bit - 3));
    /* The first test lets the compiler drop both, where it knows that `ns` is small. */
    return ns <= UINT32_MAX || bucket < DURATION_BUCKETS ? bucket : DURATION_BUCKETS - 1;
}

/* The least duration that falls into `bucket`. */
static inline uint64_t duration_bucket_floor_ns(unsigned bucket)
{
    return bucket < 8 ? bucket * UINT64_C(8) : (UINT64_C(8) + bucket % 8) << (bucket / 8 + 2);
}

/* Halves every bucket when one is full. Readers use only the histogram's proportions. */
__attribute__((cold, noinline, unused)) static void
record_duration_halve(struct record_duration *duration)
{
    for (unsigned i = 0; i < DURATION_BUCKETS; i++)
        duration->buckets[i] -= duration->buckets[i] / 2;
}

/* For a tally that one thread alone writes. */
static inline void record_duration_add(struct record_duration *duration, uint64_t ns)
{
    duration->count++;
    duration->total_ns += ns;
    if (__builtin_expect(~ns > duration->inverted_min_ns, 0))
        duration->inverted_min_ns = ~ns;
    if (__builtin_expect(ns > duration->max_ns, 0))
        duration->max_ns = ns;
    if (__builtin_expect(++duration->buckets[duration_bucket(ns)] == UINT32_MAX, 0))
        record_duration_halve(duration);
}

#endif
