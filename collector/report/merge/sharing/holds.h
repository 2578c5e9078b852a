/* An index of the profiled processes' holds, by locked file and time, to match waits against. */
#ifndef REPORT_MERGE_SHARING_HOLDS_H
#define REPORT_MERGE_SHARING_HOLDS_H

#include "report/merge/sharing/sharing.h"

/* The holds of one file on one host. */
struct locked_file {
    const struct profile_process *on_host_of;
    int64_t device;
    int64_t inode;
    struct list holds;
    bool is_sorted;
    int64_t last_wait_ns;
    size_t delays;          /* calls that may have slept with the lock free */
    int64_t *latest_end_ns; /* [i] is the latest end of holds 0 to i, sorted by start */
};

struct locked_files {
    struct profile *profile;
    struct pool *scratch;
    struct index index;
};

/* The file of a hold or a wait, added if need be. NULL for a wait for memory, or a bad span. */
struct locked_file *locked_file_of(struct locked_files *files,
                                   const struct profile_lock_span *span);

/* Add no hold after the first of the searches below. */
void locked_files_add(struct locked_files *files, const struct list *timeline);

/* The index of the first hold that starts after `ns`. */
size_t first_hold_after(struct locked_files *files, struct locked_file *file, int64_t ns);

/* The index of the first hold that ends at or after `ns`. Gives an end to those that have none. */
size_t first_hold_reaching(struct locked_files *files, struct locked_file *file, int64_t ns);

/* The row of the span's lock, or NULL. */
struct profile_lock *lock_of_span(const struct profile *profile,
                                  const struct profile_lock_span *span);

/* Of two holds or waits, if they were of one file. */
bool spans_share_bytes(const struct profile_lock_span *a, const struct profile_lock_span *b);
bool spans_conflict(const struct profile_lock_span *a, const struct profile_lock_span *b);

bool hold_is_in_the_way(const struct profile_lock_span *hold, const struct profile_lock_span *wait);

#endif
