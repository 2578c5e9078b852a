/* Merges a record's copies, waits, allocations, other driver calls and errors into the profile. */
#include "report/merge/cuda/cuda.h"

static void add_share(struct profile_copy_share *share, const struct record_cuda_work *work)
{
    add_to(&share->count, work->count);
    add_to(&share->bytes, work->bytes);
    add_to(&share->host_ns, work->host.total_ns);
}

static void add_time(struct cuda_merge *merge, struct profile_duration *host,
                     const struct record_cuda_work *work)
{
    duration_add_record(merge->profile->pool, host, &work->host);
}

static void add_copy(struct cuda_merge *merge, const struct record_cuda_work *work, uint32_t kind)
{
    enum copy_direction direction = work_copy_direction(kind);
    struct profile_copy *copy = &merge->profile->cuda.copies[direction];
    add_to(&copy->count, work->count);
    add_to(&copy->bytes, work->bytes);
    add_to(&merge->totals.copies, work->count);
    add_to(&merge->totals.copy_bytes, work->bytes);
    if (kind & COPY_SMALL)
        add_share(&copy->small, work);
    if (kind & COPY_PAGEABLE) {
        add_share(&copy->pageable, work);
        add_to(&merge->totals.pageable_copies, work->count);
    } else if (direction != COPY_D2D && direction != COPY_PEER) {
        add_share(&copy->pinned, work);
    }
    add_time(merge, &copy->host, work);
}

static void add_work(struct cuda_merge *merge, const struct record_cuda_work *work)
{
    struct profile_cuda *cuda = &merge->profile->cuda;
    struct profile_totals *totals = &merge->totals;
    uint32_t kind = work->kind;
    switch (kind) {
    case WORK_MEMSET:
        add_to(&totals->memsets, work->count);
        add_to(&cuda->memsets.count, work->count);
        add_to(&cuda->memsets.bytes, work->bytes);
        add_time(merge, &cuda->memsets.host, work);
        break;
    case WORK_SYNC:
        add_to(&totals->syncs, work->count);
        add_time(merge, &cuda->syncs.host, work);
        break;
    case WORK_SYNC_AFTER_ONE_LAUNCH:
        add_to(&cuda->syncs.after_one_launch, work->count);
        add_to(&cuda->syncs.after_one_launch_ns, work->host.total_ns);
        break;
    case WORK_IMPLICIT_SYNC:
        add_to(&totals->implicit_syncs, work->count);
        add_time(merge, &cuda->syncs.implicit, work);
        break;
    case WORK_SPIN:
        add_time(merge, &cuda->syncs.spins, work);
        break;
    case WORK_ALLOC:
        add_to(&totals->allocs, work->count);
        add_to(&totals->alloc_bytes, work->bytes);
        add_time(merge, &cuda->upkeep.allocs, work);
        break;
    case WORK_FREE:
        add_to(&totals->frees, work->count);
        add_time(merge, &cuda->upkeep.frees, work);
        break;
    case WORK_PIN:
        add_to(&cuda->pinned.allocs, work->count);
        add_to(&cuda->pinned.alloc_bytes, work->bytes);
        add_to(&cuda->pinned.host_ns, work->host.total_ns);
        break;
    case WORK_UNPIN:
        add_to(&cuda->pinned.frees, work->count);
        add_to(&cuda->pinned.host_ns, work->host.total_ns);
        break;
    case WORK_LOAD:
        add_time(merge, &cuda->upkeep.loads, work);
        break;
    default:
        if (kind >= WORK_COPY && kind < WORK_KINDS)
            add_copy(merge, work, kind);
    }
}

static void add_call(struct cuda_merge *merge, const struct record_cuda_call *entry)
{
    struct profile *profile = merge->profile;
    const char *name = record_name(merge->record, entry->name);
    name = name ? name : "(unnamed call)";
    if (entry->host.count == 0)
        return;
    if (entry->code != 0) {
        struct profile_error error = {.call = name,
                                      .code = entry->code,
                                      .name = record_name(merge->record, entry->code_name),
                                      .count = profile_number(entry->host.count),
                                      .host_ns = profile_number(entry->host.total_ns)};
        shape_add(profile->pool, &profile->cuda.errors, &error_shape, &error);
        add_to(&merge->totals.errors, entry->host.count);
        return;
    }
    struct profile_call empty;
    shape_init(&call_shape, &empty);
    empty.name = name;
    struct profile_call *call = shape_add(profile->pool, &profile->cuda.calls, &call_shape, &empty);
    duration_add_record(profile->pool, &call->host, &entry->host);
}

void merge_calls(struct cuda_merge *merge)
{
    const struct record *record = merge->record;
    struct list works = record_entries(record, RECORD_CUDA_WORK, sizeof(struct record_cuda_work));
    for (size_t i = 0; i < works.count; i++)
        add_work(merge, works.items[i]);
    struct list calls = record_entries(record, RECORD_CUDA_CALL, sizeof(struct record_cuda_call));
    for (size_t i = 0; i < calls.count; i++)
        add_call(merge, calls.items[i]);
}
