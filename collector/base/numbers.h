/* Arithmetic that libc lacks. The library does without libm. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <stdint.h>

/* For list_sort: the smaller number comes first. */
static inline int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static inline int larger_first(int64_t a, int64_t b)
{
    return compare_numbers(b, a);
}

static inline double greater_of(double a, double b)
{
    return a > b ? a : b;
}

static inline double lesser_of(double a, double b)
{
    return a < b ? a : b;
}

/* 0 for a negative number or NAN. */
double square_root(double square);

/* The natural one, of a positive and normal number, to 1 part in a million. */
double logarithm(double number);

static inline int64_t lower(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t higher(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t ns_between(uint64_t start_ns, uint64_t end_ns)
{
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

#endif
