/* What no process could have done. A record that says otherwise is corrupt or forged. */
#ifndef COMMAND_SURVEY_PLAUSIBLE_H
#define COMMAND_SURVEY_PLAUSIBLE_H

#include "report/merge/record.h"
#include "report/profile/history.h"
#include "report/profile/profile.h"

/* How far the clocks of two hosts may disagree. */
#define CLOCK_SLACK_NS INT64_C(300000000000)

/* These return NULL or the fault. */
const char *implausible_entries(const struct record *record);

/* For the profile of one record. */
const char *implausible_profile(const struct profile *profile, int64_t now_epoch_ns);

/* For the holds and waits on the profile's timeline, from the one at `first` on. */
const char *implausible_spans(const struct profile *profile, size_t first, int64_t now_epoch_ns);

/* Cuts the steps of a process's histories to its life, and their figures to what is possible. */
void clamp_histories(const struct list *histories, const struct profile_process *process,
                     int64_t now_epoch_ns);

#endif
