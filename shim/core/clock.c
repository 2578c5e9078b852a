#include "core/clock.h"
#include "core/hot.h"

#include <time.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum {
    /* Enough for a rate that is right to about 1 part in 1,000, until it is refined. */
    CALIBRATION_NS = 100 * 1000,
    READING_TRIES = 5,
};

#define ONE_Q32 (UINT64_C(1) << 32)

/* Both clocks at one instant. */
struct reading {
    uint64_t ticks;
    uint64_t ns;
};

HOT_DATA struct clock_state clock_state;

static struct reading first_reading;
static uint64_t refine_from_ticks;
static struct record_clock *recorded_clock;

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

static bool counter_is_invariant(void)
{
#if defined(__x86_64__)
    enum { POWER_LEAF = 0x80000007, INVARIANT_TSC = 1 << 8 };
    unsigned a, b, c, d;
    return __get_cpuid(POWER_LEAF, &a, &b, &c, &d) && (d & INVARIANT_TSC);
#else
    return true;
#endif
}

/* Reads both clocks. Keeps the fastest of a few tries, since any one may be preempted. */
static struct reading take_reading(void)
{
    struct reading best = {0};
    uint64_t least_ticks = UINT64_MAX;
    for (int i = 0; i < READING_TRIES; i++) {
        uint64_t before = clock_ticks();
        uint64_t ns = clock_now_ns();
        uint64_t ticks = clock_ticks() - before;
        if (ticks <= least_ticks) {
            least_ticks = ticks;
            best = (struct reading){before + ticks / 2, ns};
        }
    }
    return best;
}

/* Relaxed: any of the rates that a reader may see is good. */
static bool measure_rate(void)
{
    struct reading now = take_reading();
    if (now.ticks <= first_reading.ticks || now.ns <= first_reading.ns)
        return false;
    uint64_t ticks = now.ticks - first_reading.ticks;
    uint64_t rate = (uint64_t)(((unsigned __int128)(now.ns - first_reading.ns) << 32) / ticks);
    __atomic_store_n(&clock_state.ns_per_tick_q32, rate, __ATOMIC_RELAXED);
    __atomic_store_n(&refine_from_ticks, now.ticks + ticks, __ATOMIC_RELAXED);
    return true;
}

static void calibrate(void)
{
    clock_state = (struct clock_state){counter_is_invariant(), ONE_Q32};
    if (!clock_state.uses_counter)
        return;
    first_reading = take_reading();
    /* Bounded, since another preload may have frozen the time. */
    for (int i = 0; i < CALIBRATION_NS && clock_now_ns() - first_reading.ns < CALIBRATION_NS; i++)
        continue;
    clock_state.uses_counter = measure_rate();
}

void clock_start(struct record_clock *clock)
{
    /* A forked child has its parent's rate. */
    if (!clock_state.ns_per_tick_q32)
        calibrate();
    else if (clock_state.uses_counter)
        measure_rate();
    struct reading now = take_reading();
    *clock = (struct record_clock){
        .origin_ticks = now.ticks,
        .origin_ns = now.ns,
        .origin_epoch_ns = read_ns(CLOCK_REALTIME),
        .ns_per_tick_q32 = clock_state.ns_per_tick_q32,
    };
    /* Release: clock_refine sees the calibration with it. */
    __atomic_store_n(&recorded_clock, clock, __ATOMIC_RELEASE);
}

void clock_refine(void)
{
    struct record_clock *clock = __atomic_load_n(&recorded_clock, __ATOMIC_ACQUIRE);
    if (clock && clock_state.uses_counter &&
        clock_ticks() >= __atomic_load_n(&refine_from_ticks, __ATOMIC_RELAXED) && measure_rate())
        __atomic_store_n(&clock->ns_per_tick_q32,
                         __atomic_load_n(&clock_state.ns_per_tick_q32, __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
}
