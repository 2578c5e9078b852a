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
    int64_t last_wait_ns;
    int64_t *latest_end_ns; /* [i] is the latest end of holds 0 to i, sorted by start */
};

struct locked_files {
    struct profile *profile;
    struct pool *scratch;
    struct index index;
};

/* The file of a hold or a wait, added if need be. NULL if the span has no process. */
struct locked_file *locked_file_of(struct locked_files *files,
                                   const struct profile_lock_span *span);

/* The index of the first hold that ends at or after `ns`. Add no hold after the first call. */
size_t first_hold_reaching(struct locked_files *files, struct locked_file *file, int64_t ns);

bool hold_is_in_the_way(const struct profile_lock_span *hold, const struct profile_lock_span *wait);

#endif
