/* Drops detail from the profile that is saved while a job runs, to keep its file small. */
#ifndef COMMAND_FOLD_SHED_H
#define COMMAND_FOLD_SHED_H

#include "report/profile/profile.h"

/* The older holds and waits. Their sums stay, and workers that only they named can be summed. */
void shed_lock_details(struct profile *profile);

/* The sites of each process's cheaper gaps. The job's sum keeps them all. */
void shed_gaps(struct profile *profile);

#endif
