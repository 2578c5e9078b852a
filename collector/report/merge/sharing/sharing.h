/* Internal to the files that merge the records' phases, locks, holds and waits into a profile. */
#ifndef REPORT_MERGE_SHARING_SHARING_H
#define REPORT_MERGE_SHARING_SHARING_H

#include <string.h>

#include "base/numbers.h"
#include "report/merge/memory/memory.h"
#include "report/merge/parts.h"

/* One record on its way into a profile. */
struct sharing_merge {
    struct profile *profile;
    const struct record *record;
    const struct profile_process *process;
    struct index locks; /* of struct profile_lock, by name id */
    struct memory_log memory;
    int64_t lost_waits_ns;
};

/* Adds a hold or a wait to the timeline, and a wait to `waits` too, with no holder so far. */
struct profile_lock_span *sharing_add_span(struct sharing_merge *merge,
                                           const struct record_span *span);

void sharing_count_phase(struct sharing_merge *merge, enum sharing_phase which, int64_t ns,
                         bool inferred);

/*
 * Splits each wait on the timeline by holder, and moves its time in `waits` from the unknown holder
 * to those found. Empties `sightings`.
 */
void sharing_blame(struct profile *profile, struct pool *scratch);

static inline int64_t sharing_ns_between(uint64_t start_ns, uint64_t end_ns)
{
    return profile_number(ns_between(start_ns, end_ns));
}

/* Inode numbers use all 64 bits on some file systems, and only their equality matters. */
static inline int64_t sharing_identifier(uint64_t number)
{
    return (int64_t)(number & INT64_MAX);
}

static inline int64_t lock_span_end_ns(const struct profile_lock_span *span)
{
    return profile_sum(span->start_ns, span->duration_ns);
}

static inline bool sharing_same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static inline void sharing_shorten(struct list *list, size_t count)
{
    if (list->count > count) {
        list->count = count;
        list->by_key = (struct index){0};
    }
}

/* Whether their CLOCK_MONOTONIC, and their device and inode numbers, mean the same. */
bool processes_share_host(const struct profile_process *a, const struct profile_process *b);

#endif
