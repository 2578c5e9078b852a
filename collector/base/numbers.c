#include "base/numbers.h"

/* Newton's method. The first guess halves the exponent. */
double square_root(double square)
{
    if (!(square > 0))
        return 0;
    union {
        double real;
        uint64_t bits;
    } root = {square};
    root.bits = (root.bits >> 1) + (UINT64_C(1023) << 51);
    for (int i = 0; i < 4; i++)
        root.real = (root.real + square / root.real) / 2;
    return root.real;
}

/* Takes out the power of two, and sums the series of 2 atanh((m - 1) / (m + 1)) for the rest. */
double logarithm(double number)
{
    union {
        double real;
        int64_t bits;
    } rest = {number}, half_root = {0.7071067811865476};
    int64_t exponent = (rest.bits - half_root.bits) >> 52;
    rest.bits -= exponent * (INT64_C(1) << 52);
    double z = (rest.real - 1) / (rest.real + 1), square = z * z;
    return (double)exponent * 0.6931471805599453 +
           2 * z * (1 + square * (1.0 / 3 + square * (1.0 / 5 + square / 7)));
}
