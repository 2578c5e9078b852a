#include "report/labels/waits.h"

#include <string.h>

#include "report/labels/labels.h"
#include "report/labels/units.h"

static bool is_room(const char *resource)
{
    return compare_texts(resource, RESOURCE_ROOM) == 0;
}

bool resource_is_memory(const char *resource)
{
    return is_room(resource) || compare_texts(resource, RESOURCE_VRAM) == 0;
}

int64_t memory_wait_ns(const struct profile_sharing *sharing)
{
    int64_t total_ns = 0;
    for (size_t i = 0; i < sharing->waits.count; i++) {
        const struct profile_wait *wait = sharing->waits.items[i];
        if (resource_is_memory(wait->resource))
            total_ns = profile_sum(total_ns, wait->total_ns);
    }
    return total_ns;
}

/* " on GPU 2"; nothing if it is not known. */
static const char *on_gpu(struct pool *pool, const struct gpu_names *gpus, const char *uuid)
{
    const char *gpu = gpu_of_uuid(gpus, uuid);
    return strcmp(gpu, "?") == 0 ? "" : format_strings(pool, " on GPU %s", gpu);
}

const char *awaited_label(const struct name_sums *locks, const struct gpu_names *gpus,
                          struct awaited awaited)
{
    struct pool *pool = locks->pool;
    const char *lock = lock_label(locks, awaited.lock, awaited.path);
    const char *gpu = on_gpu(pool, gpus, awaited.device_uuid);
    if (!awaited.resource)
        return *gpu ? format_strings(pool, "memory%s", gpu) : "GPU memory";
    if (!resource_is_memory(awaited.resource))
        return lock ? lock : "a lock";
    if (!is_room(awaited.resource))
        return format_strings(pool, "free VRAM%s", gpu);
    return format_strings(pool, "room in %s%s", lock ? lock : "a ledger", gpu);
}

const char *awaited_in_short(struct pool *pool, const struct gpu_names *gpus,
                             struct awaited awaited)
{
    if (!resource_is_memory(awaited.resource))
        return awaited.lock ? awaited.lock : "a lock";
    const char *what = is_room(awaited.resource) ? "room" : "VRAM";
    const char *gpu = gpu_of_uuid(gpus, awaited.device_uuid);
    return strcmp(gpu, "?") == 0 ? what : format_strings(pool, "%s, GPU %s", what, gpu);
}

struct op_wait op_wait_of(const struct profile *profile, const struct profile_unfinished_op *op)
{
    struct op_wait wait = {{op->waiting_for, op->lock, op->path, NULL}, NULL};
    int64_t end_epoch_ns = profile_sum(op->start_epoch_ns, op->total_ns);
    for (size_t i = profile->sharing.timeline.count; i-- > 0;) {
        const struct profile_lock_span *span = profile->sharing.timeline.items[i];
        if (span->process != op->process || span->tid != op->tid ||
            span->start_epoch_ns > end_epoch_ns || lock_span_is_hold(span) ||
            profile_sum(span->start_epoch_ns, span->duration_ns) < op->start_epoch_ns ||
            compare_texts(span->resource, op->waiting_for) != 0)
            continue;
        wait.awaited.device_uuid = span->device_uuid;
        wait.reason = op->holder == PROFILE_NULL ? span->reason : NULL;
        break;
    }
    return wait;
}
