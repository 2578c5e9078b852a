/* Finds the performance problems that a profile shows, and says how to fix them. */
#ifndef REPORT_ADVICE_ADVICE_H
#define REPORT_ADVICE_ADVICE_H

#include "report/profile/profile.h"

/* Replaces the profile's advice. */
void advise(struct profile *profile);

#endif
