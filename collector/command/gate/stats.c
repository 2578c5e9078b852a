#include "command/gate/stats.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* A floor on the standard deviation of the logarithms: a few runs may agree by luck or rounding. */
#define LEAST_SPREAD 0.001

/* In standard errors: the normal quantile that gives a planned test 80% power. */
#define POWER_MARGIN 0.84

struct centre {
    double mean;
    double variance; /* of the mean */
    double freedom;
};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double *sorted_copy(struct pool *pool, struct sample sample)
{
    double *values = pool_array(pool, sample.count, sizeof *values);
    for (size_t i = 0; i < sample.count; i++)
        values[i] = sample.values[i];
    qsort(values, sample.count, sizeof *values, by_value);
    return values;
}

double sample_median(struct pool *pool, struct sample sample)
{
    const double *values = sorted_copy(pool, sample);
    return (values[(sample.count - 1) / 2] + values[sample.count / 2]) / 2;
}

double sample_min(struct sample sample)
{
    double least = sample.values[0];
    for (size_t i = 1; i < sample.count; i++)
        least = fmin(least, sample.values[i]);
    return least;
}

double sample_max(struct sample sample)
{
    double most = sample.values[0];
    for (size_t i = 1; i < sample.count; i++)
        most = fmax(most, sample.values[i]);
    return most;
}

/* The regularised incomplete beta function, by its continued fraction and Lentz's method. */
static double beta_below_mean(double x, double a, double b)
{
    double fraction = 1;
    double upper = 1;
    double lower = 0;
    for (int i = 1; i < 2000; i++) {
        int m = i / 2;
        double term = i % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        term *= x / ((a + i - 1) * (a + i));
        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-12)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / a / fraction;
}

double student_tail(double t, double freedom)
{
    double a = freedom / 2;
    double x = freedom / (freedom + t * t);
    double both_tails =
        x < (a + 1) / (a + 2.5) ? beta_below_mean(x, a, 0.5) : 1 - beta_below_mean(1 - x, 0.5, a);
    return t > 0 ? both_tails / 2 : 1 - both_tails / 2;
}

double student_quantile(double tail, double freedom)
{
    double low = 0;
    double high = 2;
    while (student_tail(high, freedom) > tail) {
        low = high;
        high *= 2;
    }
    for (int i = 0; i < 24; i++) {
        double middle = (low + high) / 2;
        if (student_tail(middle, freedom) > tail)
            low = middle;
        else
            high = middle;
    }
    return high;
}

/* The trimmed mean, with its variance from the winsorised values. */
static struct centre centre_of(struct pool *pool, struct sample sample, unsigned flags)
{
    size_t count = sample.count;
    size_t trimmed = flags & ESTIMATE_TRIMMED ? count / 5 : 0;
    double kept = (double)(count - 2 * trimmed);
    double *values = sorted_copy(pool, sample);

    double kept_sum = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < trimmed)
            values[i] = values[trimmed];
        else if (i >= count - trimmed)
            values[i] = values[count - trimmed - 1];
        else
            kept_sum += values[i];
        sum += values[i];
    }
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(values[i] - sum / (double)count, 2);
    double variance = fmax(squares / (kept - 1), LEAST_SPREAD * LEAST_SPREAD) / kept;
    return (struct centre){kept_sum / kept, variance, kept - 1};
}

static struct estimate estimate_from(struct centre old, struct centre difference, size_t runs)
{
    double error = sqrt(difference.variance);
    double reach = error * student_quantile(STATS_TAIL, difference.freedom);
    return (struct estimate){
        .old = expm1(old.mean),
        .change = difference.mean,
        .low = difference.mean - reach,
        .high = difference.mean + reach,
        .error = error,
        .freedom = difference.freedom,
        .p_value = student_tail(difference.mean / error, difference.freedom),
        .runs = runs,
    };
}

/* log(1 + value), since a count may be 0. */
static struct sample logarithms(struct pool *pool, struct sample sample)
{
    struct sample logs = {pool_array(pool, sample.count, sizeof(double)), sample.count};
    for (size_t i = 0; i < sample.count; i++)
        logs.values[i] = log1p(sample.values[i]);
    return logs;
}

struct estimate estimate_change(struct pool *pool, struct sample old, struct sample new,
                                unsigned flags)
{
    old = logarithms(pool, old);
    new = logarithms(pool, new);
    size_t runs = old.count < new.count ? old.count : new.count;
    struct centre a = centre_of(pool, old, flags);
    struct centre b = centre_of(pool, new, flags);
    struct centre difference = {b.mean - a.mean, a.variance + b.variance, 0};
    difference.freedom = pow(difference.variance, 2) /
                         (pow(a.variance, 2) / a.freedom + pow(b.variance, 2) / b.freedom);
    struct estimate apart = estimate_from(a, difference, runs);
    if (!(flags & ESTIMATE_PAIRED))
        return apart;

    /*
     * Pairing removes drift, but without drift it only costs degrees of freedom. So the narrower
     * interval is used, and the p-value is doubled to pay for having tried both.
     */
    for (size_t i = 0; i < runs; i++)
        new.values[i] -= old.values[i];
    struct estimate paired = estimate_from(a, centre_of(pool, new, flags), runs);
    struct estimate best = paired.high - paired.low < apart.high - apart.low ? paired : apart;
    best.p_value = fmin(1, 2 * best.p_value);
    return best;
}

void estimate_allow_for(struct estimate *estimate, double known_error)
{
    if (!(known_error > 0))
        return;
    /* It adds to the values, and may be many times a small one: so not on the logarithms. */
    double ratio = exp(estimate->change), reach = STATS_NORMAL_REACH * known_error;
    estimate->low = fmin(estimate->low, log(fmax(ratio - reach, DBL_MIN)));
    estimate->high = fmax(estimate->high, log(ratio + reach));
    estimate->error = fmax(estimate->error, log1p(reach / ratio) / STATS_NORMAL_REACH);
    /* Towards a half from either side, since a fall is read from the other tail. */
    double tail = erfc((ratio - 1) / known_error / M_SQRT2) / 2;
    estimate->p_value = (estimate->change > 0 ? fmax : fmin)(estimate->p_value, tail);
}

static bool settles(const struct estimate *estimate, double threshold, double level, size_t runs)
{
    double growth = (double)runs / (double)estimate->runs;
    double error = estimate->error / sqrt(growth);
    double freedom = (estimate->freedom + 1) * growth - 1;
    if (student_tail(fabs(estimate->change - threshold) / error - POWER_MARGIN, freedom) >=
        STATS_TAIL)
        return false;
    return estimate->change < threshold ||
           student_tail(estimate->change / error - POWER_MARGIN, freedom) <= level;
}

size_t estimate_runs_needed(const struct estimate *estimate, double threshold, double level,
                            size_t most)
{
    size_t too_few = estimate->runs;
    size_t enough = most;
    if (enough <= too_few || !settles(estimate, threshold, level, enough))
        return 0;
    while (enough - too_few > 1) {
        size_t middle = too_few + (enough - too_few) / 2;
        if (settles(estimate, threshold, level, middle))
            enough = middle;
        else
            too_few = middle;
    }
    return enough;
}

double holm_cutoff(struct pool *pool, struct sample p_values, double level)
{
    const double *sorted = sorted_copy(pool, p_values);
    double cutoff = 0;
    for (size_t i = 0; i < p_values.count && sorted[i] <= level / (double)(p_values.count - i); i++)
        cutoff = sorted[i];
    return cutoff;
}
