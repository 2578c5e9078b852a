/* Divides a measured time among those who may own it. Pure. */
#ifndef REPORT_MERGE_CUDA_CLAIMS_H
#define REPORT_MERGE_CUDA_CLAIMS_H

#include <stddef.h>

/* One owner's part. Each figure is finite, and none but `ns` and `least_ns` is negative. */
struct claim {
    double ns;         /* as its samples have it */
    double spread_ns;  /* half of a 95% interval around that */
    double size_ns;    /* all that could be taken from it */
    double least_ns;   /* given less, its whole time would be negative; at most 0 */
    double most_ns;    /* all that it could own; 0 if it has no part */
    double suspect_ns; /* of the surprises */

    double given_ns; /* the results */
    double error_ns;
};

struct claimed {
    double ns;
    double error_ns;
    double surprise_ns; /* how much of it came in stretches whose members are known as suspects */
    double allowed_ns;  /* an excess of the claims that the owners' errors already allow for */
};

/*
 * What the claims miss the measured time by goes to those whose spread can explain it. Returns what
 * is left: the unattributed time, which widens the error of each who could own it.
 */
double claims_settle(struct claim *claims, size_t count, const struct claimed *measured);

#endif
