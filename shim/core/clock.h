/* Time: the cycle counter where it is invariant, else CLOCK_MONOTONIC. */
#ifndef SHIM_CORE_CLOCK_H
#define SHIM_CORE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "record/format.h"

struct clock_state {
    bool uses_counter;
    uint64_t ns_per_tick_q32;
};

extern struct clock_state clock_state __attribute__((visibility("hidden")));

/* CLOCK_MONOTONIC. Usable at any time, and comparable between the processes of a host. */
uint64_t clock_now_ns(void);

/* clock_ticks, for a caller that knows that the counter is in use. */
static inline uint64_t clock_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* Usable once the record is open, as it is whenever the caller has a thread buffer. */
static inline uint64_t clock_ticks(void)
{
    return __builtin_expect(clock_state.uses_counter, 1) ? clock_counter() : clock_now_ns();
}

/* Converts a short interval to ns. False if it is over about 4 s, or negative. */
static inline bool clock_brief_ns(uint64_t ticks, uint32_t *ns)
{
    uint64_t ns_q32, rate = __atomic_load_n(&clock_state.ns_per_tick_q32, __ATOMIC_RELAXED);
    if (__builtin_expect(__builtin_mul_overflow(ticks, rate, &ns_q32), 0))
        return false;
    *ns = (uint32_t)(ns_q32 >> 32);
    return true;
}

/* A thread that moves between cores may see the counter step back; that counts as no time. */
static inline uint64_t clock_elapsed_ns(uint64_t start_ticks, uint64_t end_ticks)
{
    uint32_t ns;
    if (clock_brief_ns(end_ticks - start_ticks, &ns))
        return ns;
    if ((int64_t)(end_ticks - start_ticks) < 0)
        return 0;
    return record_ticks_to_ns(end_ticks - start_ticks,
                              __atomic_load_n(&clock_state.ns_per_tick_q32, __ATOMIC_RELAXED));
}

/* For up to about 4 s. */
static inline uint64_t clock_ticks_in(uint32_t ns)
{
    return ((uint64_t)ns << 32) / __atomic_load_n(&clock_state.ns_per_tick_q32, __ATOMIC_RELAXED);
}

static inline double clock_ns_per_tick(void)
{
    return (double)__atomic_load_n(&clock_state.ns_per_tick_q32, __ATOMIC_RELAXED) * 0x1p-32;
}

/* Chooses the clock, measures its rate, and describes it in the record. */
void clock_start(struct record_clock *clock);

/* Measures the rate anew whenever the record's age has doubled. Cheap; for any slow path. */
void clock_refine(void);

#endif
