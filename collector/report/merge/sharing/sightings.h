/* The holders that were seen from outside while a process waited, and their rows in the profile. */
#ifndef REPORT_MERGE_SHARING_SIGHTINGS_H
#define REPORT_MERGE_SHARING_SIGHTINGS_H

#include "report/merge/sharing/sharing.h"

struct sightings {
    struct profile *profile;
    struct pool *scratch;
    struct index by_waiter; /* lists, in the order of time */
    struct list holds;      /* drawn for holders that are not profiled */
};

/* Takes them out of the profile. */
struct sightings sightings_take(struct profile *profile, struct pool *scratch);

/* The next sighting of the wait's file, from index `*at` on, that overlaps these times. */
const struct profile_sighting *sightings_next(const struct sightings *sightings,
                                              const struct profile_lock_span *wait, size_t *at,
                                              int64_t start_ns, int64_t end_ns);

/* The image of a profiled process that was running then, else a row for the stranger. */
const struct profile_process *sightings_holder(struct sightings *sightings,
                                               const struct profile_sighting *sighting);

/* Draws a stranger's hold under the piece of a wait that it caused. */
void sightings_draw_hold(struct sightings *sightings, const struct profile_lock_span *piece);

#endif
