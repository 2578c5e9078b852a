/* Kernels, with their time on the host and on the device apart. */
#include <string.h>

#include "report/text/sections/device_time.h"
#include "report/text/sections/sections.h"

enum { DEVICE_COLUMN = 8 };

/* The sums for the kernels that get no row of their own. */
struct kernel_row {
    int64_t launches;
    int64_t replayed_launches;
    int64_t host_ns;
    int64_t device_ns;
    bool is_estimate;
};

static bool is_partial(const struct profile_device_time *device, int64_t launches)
{
    return device->total_ns != PROFILE_NULL && device->covered_launches < launches;
}

static void add_kernel(struct table *table, const struct profile_kernel *kernel, int64_t device_ns)
{
    table_text(table, kernel->label)->longer =
        display_safe(table->pool, kernel->demangled ? kernel->demangled : kernel->name);
    table_count(table, kernel->launches);
    table_count(table, kernel->replayed_launches);
    table_ns(table, kernel->host.total_ns);
    table_ns(table, kernel->host.min_ns);
    table_ns(table, kernel->host.p50_ns);
    table_ns(table, kernel->host.p99_ns);
    table_ns(table, kernel->host.max_ns);
    table_device_time(table, &kernel->device, kernel->launches, kernel->replayed_launches);
    table_percent(table, share_of(kernel->device.total_ns, device_ns));
}

static struct kernel_row sum_kernels(const struct list *kernels, size_t from)
{
    struct kernel_row sum = {.device_ns = PROFILE_NULL};
    for (size_t i = from; i < kernels->count; i++) {
        const struct profile_kernel *kernel = kernels->items[i];
        sum.launches = profile_sum(sum.launches, kernel->launches);
        sum.replayed_launches = profile_sum(sum.replayed_launches, kernel->replayed_launches);
        sum.host_ns = profile_sum(sum.host_ns, kernel->host.total_ns);
        sum.device_ns = profile_sum(sum.device_ns, kernel->device.total_ns);
        sum.is_estimate |= device_time_is_estimate(&kernel->device, kernel->launches);
    }
    return sum;
}

static void add_rest(struct table *table, const struct list *kernels, size_t from,
                     int64_t device_ns)
{
    struct kernel_row sum = sum_kernels(kernels, from);
    table_start_rest(table, kernels->count - from, "kernels");
    table_count(table, sum.launches);
    table_count(table, sum.replayed_launches);
    table_ns(table, sum.host_ns);
    table_skip(table, 4);
    table_device_ns(table, sum.device_ns, device_time_mark(sum.is_estimate, sum.replayed_launches));
    table_skip(table, 2);
    table_percent(table, share_of(sum.device_ns, device_ns));
    table_end_row(table, TONE_FAINT);
}

static bool has_unattributed(const struct profile_totals *totals)
{
    return share_of(totals->unattributed_ns, totals->device_ns) >= 0.005;
}

static void add_unattributed(struct table *table, const struct profile_totals *totals)
{
    table_text(table, "unattributed")->is_remainder = true;
    table_skip(table, DEVICE_COLUMN - 1);
    table_device_ns(table, totals->unattributed_ns, "~");
    table_skip(table, 2);
    table_percent(table, share_of(totals->unattributed_ns, totals->device_ns));
    table_end_row(table, TONE_FAINT);
}

/* Unattributed time takes its place by size, so that it is never among the rows left out. */
static void add_kernels(struct table *table, const struct profile_cuda *cuda, size_t shown)
{
    const struct profile_totals *totals = &cuda->totals;
    bool is_due = has_unattributed(totals);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        if (is_due && kernel->device.total_ns < totals->unattributed_ns) {
            add_unattributed(table, totals);
            is_due = false;
        }
        add_kernel(table, kernel, totals->device_ns);
    }
    if (is_due)
        add_unattributed(table, totals);
    if (shown < cuda->kernels.count)
        add_rest(table, &cuda->kernels, shown, totals->device_ns);
}

/* Whether a kernel that matters is known so poorly that its error must show at any width. */
static bool has_wide_error(const struct profile_cuda *cuda)
{
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        if (share_of(kernel->device.error_ns, kernel->device.total_ns) >= 0.1 &&
            share_of(kernel->device.error_ns, cuda->totals.device_ns) >= 0.02)
            return true;
    }
    return false;
}

static const char *kernels_counted(struct pool *pool, int64_t count)
{
    return format_counted(pool, count, "kernel", "kernels");
}

static const char *about_estimates(struct pool *pool, const struct profile_totals *totals)
{
    if (totals->device_error_ns <= 0)
        return "~ is an estimate from samples.";
    return format_strings(pool,
                          "~ is an estimate from samples; the total is within %s (95%% interval).",
                          format_ns(pool, totals->device_error_ns));
}

static bool has_lower_bounds(const struct table *table)
{
    for (size_t row = 0; row < table_rows(table); row++)
        if (strstr(table_cell(table, row, DEVICE_COLUMN)->text, "≥"))
            return true;
    return false;
}

static void note_device_time(struct section *section, const struct profile_cuda *cuda,
                             enum detail detail)
{
    struct pool *pool = section->table->pool;
    int64_t loading = 0, partial = 0, untimed = 0, estimates = 0;
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        loading += kernel->device.includes_loading;
        partial += is_partial(&kernel->device, kernel->launches);
        untimed += kernel->device.total_ns == PROFILE_NULL && kernel->launches > 0;
        estimates += kernel->device.total_ns != PROFILE_NULL &&
                     device_time_is_estimate(&kernel->device, kernel->launches);
    }
    if (cuda->totals.untimeable_launches > 0)
        section_warn(section, format_strings(pool, "No device time for %s: " UNTIMEABLE_BECAUSE ".",
                                             format_counted(pool, cuda->totals.untimeable_launches,
                                                            "launch", "launches")));
    if (cuda->totals.device_ns == PROFILE_NULL) {
        section_note(section,
                     cuda->totals.untimeable_launches > 0
                         ? "Host is the time in launch calls."
                         : "Host is the time in launch calls. No device time was measured.");
        return;
    }
    if (detail == DETAIL_FULL)
        section_note(section, "Host is the time in launch calls.");
    section_note(section, "Device time can include other tenants and waits for other ranks.");
    if (estimates)
        section_note(section, about_estimates(pool, &cuda->totals));
    if (cuda->totals.graph_device_ns > 0)
        section_note(
            section,
            format_strings(pool, "%s of device time lies inside graphs, and is not in these rows.",
                           format_percent(pool, share_of(cuda->totals.graph_device_ns,
                                                         cuda->totals.device_ns))));
    if (has_lower_bounds(section->table))
        section_note(section, "≥ marks a kernel that also ran in graphs: only its direct launches "
                              "are in its device time and share.");
    if (has_unattributed(&cuda->totals))
        section_note(section, "Unattributed time was measured, but no sample explains it. The "
                              "errors of the kernels that may own it allow for that.");
    if (loading)
        section_note(section, format_strings(pool, "Device time includes loading the code for %s.",
                                             kernels_counted(pool, loading)));
    if (partial)
        section_note(section, format_strings(pool, "Device time covers only some launches of %s.",
                                             kernels_counted(pool, partial)));
    if (untimed)
        section_note(section, format_strings(pool, "No device time was measured for %s.",
                                             kernels_counted(pool, untimed)));
}

static bool has_queued(const struct list *processes)
{
    for (size_t i = 0; i < processes->count; i++)
        if (((const struct profile_process *)processes->items[i])->queued.count > 0)
            return true;
    return false;
}

/* Labels may lose their middle to leave room for the figures, if that keeps them apart. */
static unsigned least_label(struct pool *pool, const struct list *kernels, size_t shown)
{
    enum { BESIDE_FIGURES = 38, LONGEST = 48 };
    struct name_sums cut = {.pool = pool};
    for (size_t i = 0; i < shown; i++) {
        const struct profile_kernel *kernel = kernels->items[i];
        name_sums_add(
            &cut, display_cut(pool, display_safe(pool, kernel->label), BESIDE_FIGURES, CUT_MIDDLE),
            1);
    }
    return cut.entries.count == shown ? BESIDE_FIGURES : LONGEST;
}

void describe_kernels(struct document *document)
{
    const struct profile_cuda *cuda = &document->profile->cuda;
    size_t shown = rows_shown(document, cuda->kernels.count, 15);
    const struct column columns[] = {
        {"kernel", .cut = CUT_MIDDLE, .least = least_label(document->pool, &cuda->kernels, shown)},
        {.title = "launches"},
        {"replayed", .if_used = true},
        {"host", .optional = cuda->totals.device_ns == PROFILE_NULL ? 0 : 3, .spills = true},
        {"host min", .optional = 5, .spills = true, .if_used = true},
        {"host p50", .optional = 5, .spills = true, .if_used = true},
        {"host p99", .optional = 5, .spills = true, .if_used = true},
        {"host max", .optional = 5, .spills = true, .if_used = true},
        {"device", .if_used = true},
        {"±", .optional = has_wide_error(cuda) ? 0 : 2, .if_used = true},
        {"each", .optional = 4, .if_used = true},
        {"share", .optional = 1, .if_used = true},
        {0},
    };
    if (cuda->kernels.count == 0)
        return;
    struct pool *pool = document->pool;
    const struct profile_totals *totals = &cuda->totals;
    const char *subtitle = format_counted(pool, totals->launches, "launch", "launches");
    document_figure(document, "Launches",
                    format_count(pool, profile_sum(totals->launches, totals->replayed_launches)));
    if (totals->replayed_launches > 0)
        subtitle = format_strings(pool, "%s, %s replayed", subtitle,
                                  format_count(pool, totals->replayed_launches));
    if (totals->device_ns != PROFILE_NULL) {
        const char *device = device_time_label(pool, cuda);
        subtitle = format_strings(pool, "%s, %s on the device", subtitle, device);
        document_figure(document, "Device time", device);
    }
    if (totals->untimeable_launches > 0)
        subtitle = format_strings(pool, "%s; %s", subtitle,
                                  totals->device_ns == PROFILE_NULL ? "not timed: few connections"
                                                                    : "some not timed");
    struct section *section = section_add(document, "kernels", "Kernels", subtitle, columns);
    section->is_main = true;
    section->weight = WEIGHT_KEY;
    add_kernels(section->table, cuda, shown);
    note_device_time(section, cuda, document->detail);
    if (totals->device_ns != PROFILE_NULL && has_queued(&document->profile->job.processes))
        section_note(
            section,
            "Device time includes launches that were still queued, and may never have run.");
}
