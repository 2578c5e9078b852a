/*
 * A mark takes a place in the driver's launch queue until it completes. A program may fill most of
 * the places behind a kernel that waits for the host, and would hang if marks had taken the rest.
 * So a queue's marks thin as they gather, and stop at a limit. Pure: `marks` is marks_queued.
 */
#ifndef SHIM_CUDA_TIMING_PLACES_H
#define SHIM_CUDA_TIMING_PLACES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    /* Of about 1,024 places, which leaves 900 to the program. */
    PLACES_MOST = 120,
    /* So many may gather before they thin: about what the budget gives 50 ms of queued work. */
    PLACES_FREE = 92,
};

/* A sample's marks must all fit, and leave some places for the ends of stretches. */
static inline bool places_fit_sample(uint32_t marks)
{
    enum { SAMPLE_MARKS = 4, RESERVE = 2 };
    return marks + SAMPLE_MARKS + RESERVE <= PLACES_MOST;
}

/* The most that a sample's chance may be. */
static inline double places_chance(uint32_t marks)
{
    enum { MARKS_TO_HALVE = 3, MOST_HALVINGS = 7 };
    uint32_t halvings = marks > PLACES_FREE ? (marks - PLACES_FREE) / MARKS_TO_HALVE : 0;
    return 1.0 / (1U << (halvings < MOST_HALVINGS ? halvings : MOST_HALVINGS));
}

/* For a mark that cuts a stretch, `since` marks after the last such. Samples get most places. */
static inline bool places_fit_cut(uint32_t marks, uint64_t since)
{
    enum { STRIDE = 8 };
    return marks < PLACES_FREE || (since >= STRIDE && marks < PLACES_MOST);
}

#endif
