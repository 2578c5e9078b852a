/*
 * How much a measurement changed between two sets of runs, and how sure that is.
 *
 * The method is Yuen's: Welch's t test on trimmed means, here of logarithms, so that a difference
 * is a ratio. For runs that were made in pairs, its one-sample form is tried as well.
 */
#ifndef COMMAND_GATE_STATS_H
#define COMMAND_GATE_STATS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/pool.h"

/* The probability in each tail of a 95% interval. */
#define STATS_TAIL 0.025

/* How far such an interval reaches, in standard errors that are known. */
#define STATS_NORMAL_REACH 1.96

struct sample {
    double *values; /* none is negative */
    size_t count;
};

struct estimate {
    double old; /* a typical old value: the one that `change` starts from */
    /* On the scale of log(new / old): the change, its 95% interval and its standard error. */
    double change;
    double low;
    double high;
    double error;

    double freedom;
    double p_value; /* of so large a rise, had nothing changed */
    size_t runs;    /* of the side that has fewer */
};

enum estimate_flags {
    ESTIMATE_TRIMMED = 1, /* sets aside the highest and the lowest fifth */
    ESTIMATE_PAIRED = 2,  /* the samples are equally long, and value i of each is one pair */
};

/* Each sample has at least two values. */
struct estimate estimate_change(struct pool *pool, struct sample old, struct sample new,
                                unsigned flags);

/* Makes the estimate no surer than a known standard error allows, given as a share of `old`. */
void estimate_allow_for(struct estimate *estimate, double known_error);

/*
 * How many runs a side would need, at 80% power, for the interval to clear `threshold` and for
 * a rise to be significant at `level`, if the change and the spread stay as they are. 0 if
 * `most` runs would not do.
 */
size_t estimate_runs_needed(const struct estimate *estimate, double threshold, double level,
                            size_t most);

/* Holm's method: the p-values up to the result are significant together at `level`. May be 0. */
double holm_cutoff(struct pool *pool, struct sample p_values, double level);

/* The chance that Student's t exceeds `t`, and the inverse of that for tails below a half. */
double student_tail(double t, double freedom);
double student_quantile(double tail, double freedom);

/* These take at least one value. */
double sample_median(struct pool *pool, struct sample sample);
double sample_min(struct sample sample);
double sample_max(struct sample sample);

#endif
