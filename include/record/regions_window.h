/*
 * The state of the window (the part of the run that is counted). It doubles as the window's clock,
 * which runs only while the window is open; a reading is a value of that clock, in ticks.
 *
 * It is one word, so that processes can share it with no lock. The high bits count the holders: the
 * processes that hold the window open. With no holder, the low bits are the reading; otherwise they
 * are what to subtract from the cycle counter to get it.
 */
#ifndef RECORD_REGIONS_WINDOW_H
#define RECORD_REGIONS_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#define WINDOW_ONE_HOLDER (UINT64_C(1) << 53)
#define WINDOW_TICKS_MASK (WINDOW_ONE_HOLDER - 1)
#define WINDOW_LONGEST_TICKS (WINDOW_TICKS_MASK - WINDOW_TICKS_MASK / 8)

struct window_state {
    uint64_t word;
    uint64_t openings;
};

static inline bool window_word_is_open(uint64_t word)
{
    return word >= WINDOW_ONE_HOLDER;
}

static inline uint64_t window_reading(uint64_t word, uint64_t now_ticks)
{
    return (window_word_is_open(word) ? now_ticks - word : word) & WINDOW_TICKS_MASK;
}

/* The ticks between two readings. A step back, as between cores, counts as none. */
static inline uint64_t window_ticks_between(uint64_t start, uint64_t end)
{
    uint64_t ticks = (end - start) & WINDOW_TICKS_MASK;
    return ticks > WINDOW_LONGEST_TICKS ? 0 : ticks;
}

/* The word after one holder more, or one fewer. */
static inline uint64_t window_word_after(uint64_t word, bool one_more, uint64_t now_ticks)
{
    uint64_t next = one_more ? word + WINDOW_ONE_HOLDER : word - WINDOW_ONE_HOLDER;
    if (window_word_is_open(next) == window_word_is_open(word))
        return next;
    return (next & ~WINDOW_TICKS_MASK) | ((now_ticks - word) & WINDOW_TICKS_MASK);
}

#endif
