/* Finds the performance problems that a profile shows, and says how to fix them. */
#ifndef REPORT_ADVICE_ADVICE_H
#define REPORT_ADVICE_ADVICE_H

#include "report/profile/profile.h"

/* Replaces the profile's advice. */
void advise(struct profile *profile);

/* Whether so much time is worth a reader's attention: at least 10 ms, and 5% of the whole. */
bool time_matters(int64_t at_stake_ns, int64_t whole_ns);

/* By how much the memory of the history's process rose all through its life; 0 if it did not. */
int64_t memory_growth_bytes(const struct profile *profile,
                            const struct profile_memory_history *history);

#endif
