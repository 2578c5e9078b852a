/* Advice: what in a profile is worth mending, and how. */
#ifndef REPORT_ADVICE_ADVICE_H
#define REPORT_ADVICE_ADVICE_H

#include "report/profile/profile.h"

/* Replaces the profile's advice. */
void advise(struct profile *profile);

#endif
