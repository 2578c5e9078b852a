#include "report/merge/cuda/cuda.h"

#include <string.h>

#include "base/numbers.h"
#include "report/labels/kernels/kernels.h"
#include "report/merge/cuda/graphs.h"

void merge_cuda(struct profile *profile, const struct record *record, int64_t process)
{
    struct cuda_merge merge = {
        .profile = profile,
        .record = record,
        .entry = record_first(record, RECORD_CUDA_PROCESS, sizeof *merge.entry),
        .process = profile_process(profile, process),
    };
    shape_init(&totals_shape, &merge.totals);
    if (merge.entry) {
        merge_launches(&merge);
        merge_calls(&merge);
        merge_devices(&merge);
        shape_merge(profile->pool, &totals_shape, &profile->cuda.totals, &merge.totals);
    }
    merge.process->launches = profile_sum(merge.totals.launches, merge.totals.replayed_launches);
    merge.process->unawaited_launches = profile_sum(merge.process->unawaited_launches, 0);
    merge.process->syncs = merge.totals.syncs;
    merge.process->copies = merge.totals.copies;
    merge.process->peak_bytes = merge.totals.peak_bytes;
    merge.process->live_bytes = merge.totals.live_bytes;
}

static int compare_kernels(const void *left, const void *right)
{
    const struct profile_kernel *a = left, *b = right;
    int order = larger_first(a->device.total_ns, b->device.total_ns);
    order = order ? order : larger_first(a->host.total_ns, b->host.total_ns);
    order = order ? order : larger_first(a->replayed_launches, b->replayed_launches);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_calls(const void *left, const void *right)
{
    const struct profile_call *a = left, *b = right;
    return larger_first(a->host.total_ns, b->host.total_ns);
}

static int compare_errors(const void *left, const void *right)
{
    const struct profile_error *a = left, *b = right;
    return larger_first(a->count, b->count);
}

static int compare_readings(const void *left, const void *right)
{
    const struct profile_vram_reading *a = left, *b = right;
    return larger_first(b->epoch_ns, a->epoch_ns);
}

static int compare_queued(const void *left, const void *right)
{
    const struct profile_queued *a = left, *b = right;
    return larger_first(a->launches, b->launches);
}

void finish_cuda(struct profile *profile, bool may_allocate)
{
    struct profile_cuda *cuda = &profile->cuda;
    finish_graphs(profile);
    name_kernels(profile, may_allocate);
    for (size_t i = 0; i < profile->job.processes.count; i++)
        list_sort(profile->pool, &profile_process(profile, (int64_t)i)->queued, compare_queued);
    finish_peaks(profile);
    list_sort(profile->pool, &cuda->kernels, compare_kernels);
    list_sort(profile->pool, &cuda->calls, compare_calls);
    list_sort(profile->pool, &cuda->errors, compare_errors);
    list_sort(profile->pool, &cuda->vram_readings, compare_readings);
}
