#include "report/merge/cuda/cuda.h"

#include <string.h>

#include "base/numbers.h"
#include "report/labels/demangle.h"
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

static void finish_queued(struct profile *profile, struct list *queued)
{
    for (size_t i = 0; i < queued->count; i++) {
        struct profile_queued *one = queued->items[i];
        const struct profile_kernel *kernel = shape_find(
            &profile->cuda.kernels, &kernel_shape, &(struct profile_kernel){.name = one->name});
        one->demangled = kernel ? kernel->demangled : one->name;
    }
    list_sort(profile->pool, queued, compare_queued);
}

void finish_cuda(struct profile *profile, bool may_allocate)
{
    struct profile_cuda *cuda = &profile->cuda;
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        struct profile_kernel *kernel = cuda->kernels.items[i];
        if (!kernel->demangled || strcmp(kernel->demangled, kernel->name) == 0)
            kernel->demangled = may_allocate ? demangle(profile->pool, kernel->name) : kernel->name;
    }
    finish_graphs(profile);
    for (size_t i = 0; i < profile->job.processes.count; i++)
        finish_queued(profile, &profile_process(profile, (int64_t)i)->queued);
    finish_peaks(profile);
    list_sort(profile->pool, &cuda->kernels, compare_kernels);
    list_sort(profile->pool, &cuda->calls, compare_calls);
    list_sort(profile->pool, &cuda->errors, compare_errors);
    list_sort(profile->pool, &cuda->vram_readings, compare_readings);
}
