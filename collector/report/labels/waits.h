/* What a wait was for, in the words of every view. */
#ifndef REPORT_LABELS_WAITS_H
#define REPORT_LABELS_WAITS_H

#include "report/labels/gpus.h"
#include "report/labels/name_sums.h"

/* The members that a wait and a span of the timeline have in common. */
struct awaited {
    const char *resource; /* NULL in a sum of waits for room and for VRAM */
    const char *lock;     /* these three may be NULL */
    const char *path;
    const char *device_uuid;
};

#define AWAITED(item)                                                                              \
    ((struct awaited){(item)->resource, (item)->lock, (item)->path, (item)->device_uuid})

/* Whether it is room in a ledger or free VRAM, and not a lock. */
bool resource_is_memory(const char *resource);

/* How long all processes together waited for either. */
int64_t memory_wait_ns(const struct profile_sharing *sharing);

/* "gpu.lock", "room in ledger.json on GPU 2", "free VRAM". `locks` is from lock_names. */
const char *awaited_label(const struct name_sums *locks, const struct gpu_names *gpus,
                          struct awaited awaited);

/* For a narrow column: "gpu.lock", "room, GPU 2", "VRAM". */
const char *awaited_in_short(struct pool *pool, const struct gpu_names *gpus,
                             struct awaited awaited);

/* What an unfinished op wanted in the end, and why its holder is unknown, if it is. */
struct op_wait {
    struct awaited awaited;
    const char *reason;
};

struct op_wait op_wait_of(const struct profile *profile, const struct profile_unfinished_op *op);

#endif
