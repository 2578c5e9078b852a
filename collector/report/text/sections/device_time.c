#include "report/text/sections/device_time.h"

#include "report/text/sections/sections.h"

bool device_time_is_estimate(const struct profile_device_time *device, int64_t launches)
{
    if (!device || device->total_ns == PROFILE_NULL)
        return launches > 0;
    /* Even where every launch was timed, events can be a large part of a short kernel's time. */
    return device->samples < launches || share_of(device->error_ns, device->total_ns) >= 0.01;
}

const char *device_time_mark(bool is_estimate, int64_t replayed_launches)
{
    return replayed_launches > 0 ? "≥" : is_estimate ? "~" : "";
}

static const char *marked(struct pool *pool, int64_t ns, const char *mark)
{
    return format_strings(pool, "%s%s", mark, format_ns(pool, ns));
}

void table_device_ns(struct table *table, int64_t ns, const char *mark)
{
    if (ns == PROFILE_NULL)
        table_text(table, "-");
    else
        table_value(table, marked(table->pool, ns, mark), (double)ns);
}

static const char *error_label(struct pool *pool, double error)
{
    if (error < 0.001)
        return "<0.1%";
    if (error > 9.99)
        return ">999%";
    return format_strings(pool, "%s%%", format_real(pool, 100 * error, error < 0.095));
}

void table_device_time(struct table *table, const struct profile_device_time *device,
                       int64_t launches, int64_t replayed_launches)
{
    struct pool *pool = table->pool;
    bool is_so = device->total_ns != PROFILE_NULL && device_time_is_estimate(device, launches);
    table_device_ns(table, device->total_ns, device_time_mark(is_so, replayed_launches));
    double error = share_of(device->error_ns, device->total_ns);
    if (is_so && error >= 0)
        table_value(table, error_label(pool, error), 1e6 * error);
    else
        table_text(table, is_so ? "?" : "");
    bool has_mean = device->total_ns != PROFILE_NULL && device->covered_launches > 0;
    table_ns(table, has_mean ? device->total_ns / device->covered_launches : PROFILE_NULL);
}

static bool has_estimates(const struct profile_cuda *cuda)
{
    bool found = false;
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        found |= device_time_is_estimate(&kernel->device, kernel->launches);
    }
    for (size_t i = 0; i < cuda->graphs.count; i++) {
        const struct profile_graph *graph = cuda->graphs.items[i];
        found |= device_time_is_estimate(graph->device, graph->launches);
    }
    return found;
}

const char *device_time_label(struct pool *pool, const struct profile_cuda *cuda)
{
    int64_t ns = cuda->totals.device_ns;
    return marked(pool, ns, device_time_mark(ns != PROFILE_NULL && has_estimates(cuda), 0));
}
