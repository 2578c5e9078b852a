/* A figure by the second over the last minute. Times are seconds since the epoch. */
#ifndef COMMAND_CLI_TOP_TRAIL_H
#define COMMAND_CLI_TOP_TRAIL_H

#include "report/profile/history.h"

enum { TRAIL_SECONDS = 60 };

/* The present value, and then each whole second's, the latest first. NAN is not known. */
struct trail {
    double at[TRAIL_SECONDS];
};

struct trail trail_all(double value);

struct pace {
    double busy;     /* a share of the time; NAN if any of it was not measured */
    double launches; /* a second */
};

/* The means of a history's steps between two times. */
struct pace pace_between(const struct list *steps, double from_s, double to_s);

/* The end of the latest step that has any work; 0 if none has. */
double latest_work_s(const struct list *steps);

/* A character for each of the first `length` values, the present last. Blank beyond `known`. */
const char *trail_drawn(struct pool *pool, const struct trail *trail, double top, size_t length,
                        size_t known);

static inline double seconds_of(int64_t ns)
{
    return (double)ns / 1e9;
}

#endif
