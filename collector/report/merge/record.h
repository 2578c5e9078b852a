/* A checked view of one process's record. Nothing in a record is trusted. */
#ifndef REPORT_MERGE_RECORD_H
#define REPORT_MERGE_RECORD_H

#include "base/list.h"
#include "record/format.h"

/* What is known of the process from outside its record. */
enum record_liveness { PROCESS_UNKNOWN, PROCESS_RUNNING, PROCESS_GONE };

struct record {
    struct pool *pool; /* lasts as long as the record: scratch space for whoever reads it */
    const struct record_header *header;
    struct index by_type;
    struct index names;
    bool is_partial; /* the file could not grow, so it lacks the later entries */

    /* The caller may set these before merge_record. */
    enum record_liveness liveness;
    uint64_t seen_ns;      /* on the record's CLOCK_MONOTONIC: now, or when it died; 0 if unknown */
    bool is_stopped;       /* by a signal or a debugger, so its threads wait for nothing */
    bool may_allocate;     /* false in a signal handler */
    bool skips_host_times; /* of kernels and graphs */
    bool lumps_kernels;    /* into one row; the totals stay the same */
};

/* These return NULL, or why the record cannot be read: "is truncated". `bytes` is 8-aligned. */
const char *record_from_bytes(struct record *record, struct pool *pool, const void *bytes,
                              size_t length);
const char *record_from_segments(struct record *record, struct pool *pool,
                                 const struct record_segment *const *segments, size_t count);

/*
 * The entries of `type`, in the order of the record. Each has at least `bytes`: a shorter one, from
 * an earlier release, comes as a copy that is padded with zeroes. Check what follows those bytes
 * against its `size_bytes`.
 */
struct list record_entries(const struct record *record, unsigned type, size_t bytes);

/* The first such entry, or NULL. */
const void *record_first(const struct record *record, unsigned type, size_t bytes);

/* The text of a name id, or NULL. */
const char *record_name(const struct record *record, uint32_t id);

/* The longest that its launches may run which are neither known to be done nor in its busy time. */
int64_t record_queued_most_ns(const struct record *record);

/* CLOCK_REALTIME for an instant on the record's CLOCK_MONOTONIC. */
int64_t record_epoch_ns(const struct record *record, uint64_t instant_ns);

#endif
