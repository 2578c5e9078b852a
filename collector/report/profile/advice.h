/* An entry of the profile's `advice`: a performance problem, its evidence and its fix. */
#ifndef REPORT_PROFILE_ADVICE_H
#define REPORT_PROFILE_ADVICE_H

#include "report/profile/duration.h"

struct profile_advice {
    const char *rule;
    const char *text; /* title, evidence and fix as one paragraph */
    const char *title;
    const char *evidence;
    const char *fix;
    int64_t at_stake_ns;
    int64_t at_stake_bytes;
};

extern const struct shape advice_shape;

#endif
