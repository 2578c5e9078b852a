/* Arithmetic on a record's estimates, which may be damaged. */
#ifndef REPORT_MERGE_CUDA_FIGURES_H
#define REPORT_MERGE_CUDA_FIGURES_H

#include "base/numbers.h"
#include "record/cuda.h"

/* What is out of range, or not a number, comes from a damaged record. */
static inline double sane(double number)
{
    return number > -0x1p200 && number < 0x1p200 ? number : 0;
}

static inline double size_of(double number)
{
    return number > 0 ? sane(number) : 0;
}

static inline int64_t whole_ns(double ns)
{
    if (!(ns > 0))
        return 0;
    return ns < 0x1p62 ? (int64_t)(ns + 0.5) : INT64_MAX;
}

/*
 * Half of a 95% interval. A variance that rests on few terms is that of a few rare launches, whose
 * true number may be five times the one that was met.
 */
static inline double spread_of(const struct record_estimate *estimate)
{
    double variance = size_of(estimate->variance);
    double fewness = variance > 0 ? size_of(estimate->squared_variances) / variance / variance : 0;
    return (2 + 3 * (fewness < 1 ? fewness : 1)) * square_root(variance);
}

#endif
