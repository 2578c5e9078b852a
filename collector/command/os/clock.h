/* Clocks, in nanoseconds. */
#ifndef COMMAND_OS_CLOCK_H
#define COMMAND_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECONDS(count) (UINT64_C(1000000) * (count))

uint64_t clock_ns(clockid_t clock);

/* The clock that the instants in this host's records are on. */
uint64_t monotonic_ns(void);

static inline int64_t epoch_now_ns(void)
{
    return (int64_t)clock_ns(CLOCK_REALTIME);
}

#endif
