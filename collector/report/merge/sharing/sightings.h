/*
 * Looks up sightings (record/sharing.h): the holders that `gpuprof run` found in /proc while a
 * process waited. Gives those that are not profiled a process row, and holds on the timeline.
 */
#ifndef REPORT_MERGE_SHARING_SIGHTINGS_H
#define REPORT_MERGE_SHARING_SIGHTINGS_H

#include "report/merge/sharing/sharing.h"

struct sightings {
    struct profile *profile;
    struct pool *scratch;
    struct index by_waiter; /* a list of sightings for each waiting process, by time */
    struct list holds;      /* made up for holders that are not profiled */
};

/* Moves the sightings out of the profile, and indexes them. */
struct sightings sightings_take(struct profile *profile, struct pool *scratch);

/* The next sighting of the wait's file, from index `*at` on, that overlaps these times. */
const struct profile_sighting *sightings_next(const struct sightings *sightings,
                                              const struct profile_lock_span *wait, size_t *at,
                                              int64_t start_ns, int64_t end_ns);

/* The profiled process that had the sighting's pid then; else a row for an unprofiled one. */
const struct profile_process *sightings_holder(struct sightings *sightings,
                                               const struct profile_sighting *sighting);

/* Adds or extends an unprofiled holder's hold, to cover the piece of a wait that it caused. */
void sightings_draw_hold(struct sightings *sightings, const struct profile_lock_span *piece);

#endif
