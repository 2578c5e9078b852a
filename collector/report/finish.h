/* The last step before a profile is shown, saved or judged. */
#ifndef REPORT_FINISH_H
#define REPORT_FINISH_H

#include "report/profile/profile.h"

/*
 * Runs merge_finish, then advise. It may be run again, as it is on a profile that was read from
 * JSON and merged with another. `may_allocate` is false in a signal handler.
 */
void finish_profile(struct profile *profile, bool may_allocate);

#endif
