/* Seeded numbers for property tests. */
#ifndef TESTS_UNIT_CORE_RANDOM_H
#define TESTS_UNIT_CORE_RANDOM_H

#include "base/hash.h"

static inline uint64_t random_next(uint64_t *seed)
{
    return hash_number(hash_number(0, ++*seed), 0);
}

/* Spread evenly over the magnitudes below 2^bits. */
static inline uint64_t random_magnitude(uint64_t *seed, unsigned bits)
{
    unsigned shift = 63 - (unsigned)(random_next(seed) % bits);
    return random_next(seed) >> shift;
}

#endif
