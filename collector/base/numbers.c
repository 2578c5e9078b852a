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
