/* Clocks, in nanoseconds. */
#ifndef COMMAND_OS_CLOCK_H
#define COMMAND_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECONDS(count) (UINT64_C(1000000) * (count))
#define SECOND_NS INT64_C(1000000000)

uint64_t clock_ns(clockid_t clock);

/* The clock that the instants in this host's records are on. */
uint64_t monotonic_ns(void);

static inline int64_t epoch_now_ns(void)
{
    return (int64_t)clock_ns(CLOCK_REALTIME);
}

static inline struct tm local_time(time_t epoch_s)
{
    struct tm local = {0};
    localtime_r(&epoch_s, &local);
    return local;
}

#endif
