/* Internal to the files that merge the records' phases, locks, holds and waits into a profile. */
#ifndef REPORT_MERGE_SHARING_SHARING_H
#define REPORT_MERGE_SHARING_SHARING_H

#include "report/merge/parts.h"

/* The name of the row that sums the "other locks" which get no row of their own. */
#define SHARING_MORE_LOCKS "(more)"

/* One record on its way into a profile. */
struct sharing_merge {
    struct profile *profile;
    const struct record *record;
    const struct profile_process *process;
    struct index locks; /* of struct profile_lock, by name id */
};

/* The profile's row for the lock with this name id, added if need be. */
struct profile_lock *sharing_lock(struct sharing_merge *merge, uint32_t path);

/* Adds a hold or a wait to the timeline, and a wait to `waits` too, with no holder so far. */
struct profile_lock_span *sharing_add_span(struct sharing_merge *merge,
                                           const struct record_span *span);

/* `span` has the op's times, tries and last lock. */
struct profile_unfinished_op *sharing_add_unfinished(struct sharing_merge *merge,
                                                     const struct record_span *span,
                                                     const char *waiting_for);

/* Accounts for the holds and the waits that were still going on when the record ended. */
void sharing_merge_open(struct sharing_merge *merge);

/*
 * Splits each wait on the timeline by holder, and moves its time in `waits` from the unknown holder
 * to those found. Empties `sightings`.
 */
void sharing_blame(struct profile *profile, struct pool *scratch);

static inline int64_t sharing_ns_between(uint64_t start_ns, uint64_t end_ns)
{
    return profile_number(end_ns > start_ns ? end_ns - start_ns : 0);
}

static inline int64_t lock_span_end_ns(const struct profile_lock_span *span)
{
    return profile_sum(span->start_ns, span->duration_ns);
}

static inline int sharing_order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Whether their CLOCK_MONOTONIC, and their device and inode numbers, mean the same. */
bool processes_share_host(const struct profile_process *a, const struct profile_process *b);

#endif
