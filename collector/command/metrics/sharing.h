/* The figures of sharing that need no holder: ops, phases, locks and their faults. */
#ifndef COMMAND_METRICS_SHARING_H
#define COMMAND_METRICS_SHARING_H

#include "command/metrics/party.h"
#include "report/merge/record.h"

/*
 * Of one record, and the profile that it made. A wait that is not over would move from bucket to
 * bucket, or prove to be none, so the phases of a living process have only what it has written
 * down.
 */
void count_record_sharing(struct counting *counting, struct metric_party *party,
                          const struct profile *profile, const struct record *record);

/* Counts the party's `doubt`, now that the other records have borne it out. */
void count_doubt(struct metric_party *party);

/* Of a finished profile. What it cannot tell apart goes to `everybody`. */
void count_profile_sharing(const struct cast *cast, struct metric_party *everybody);

/*
 * The times that two processes held a lock, which no one record shows. `marks` has the last round's
 * figures; with `may_fall` it follows them down, as the records that showed them go.
 */
void count_overlaps(const struct cast *cast, struct marks *marks, bool may_fall);

#endif
