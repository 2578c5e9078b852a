/* Copies, the host's waits for the GPU, where they come from, and calls that failed. */
#include <string.h>

#include "report/text/sections/places.h"
#include "report/text/sections/sections.h"

static void describe_copies(struct document *document)
{
    static const struct column columns[] = {
        {"direction", .left = true},
        {.title = "count"},
        {.title = "bytes"},
        {"pageable", .if_used = true},
        {"pinned", .optional = 1, .if_used = true},
        {.title = "host"},
        {"host p50", .optional = 2},
        {"host p99", .optional = 3},
        {0},
    };
    static const char *const directions[COPY_DIRECTIONS] = {
        [COPY_H2D] = "host to device",   [COPY_D2H] = "device to host",
        [COPY_D2D] = "device to device", [COPY_H2H] = "host to host",
        [COPY_PEER] = "peer to peer",
    };
    const struct profile_cuda *cuda = &document->profile->cuda;
    struct section *section = section_add(document, "copies", "Copies", NULL, columns);
    struct table *table = section->table;
    int64_t host_ns = 0;
    for (size_t i = 0; i <= COPY_DIRECTIONS; i++) {
        const struct profile_copy memsets = {
            .count = cuda->memsets.count, .bytes = cuda->memsets.bytes, .host = cuda->memsets.host};
        const struct profile_copy *copy = i < COPY_DIRECTIONS ? &cuda->copies[i] : &memsets;
        if (copy->count <= 0)
            continue;
        table_text(table, i < COPY_DIRECTIONS ? directions[i] : "memset");
        table_count(table, copy->count);
        table_bytes(table, copy->bytes);
        if (copy->pageable.count > 0 || copy->pinned.count > 0) {
            table_count(table, copy->pageable.count);
            table_count(table, copy->pinned.count);
        } else {
            table_skip(table, 2);
        }
        table_ns(table, copy->host.total_ns);
        table_ns(table, copy->host.p50_ns);
        table_ns(table, copy->host.p99_ns);
        host_ns = profile_sum(host_ns, copy->host.total_ns);
    }
    section->weight = weight_of_time(document, host_ns, WEIGHT_USEFUL);
    if (cuda->totals.copies > 0)
        document_figure(document, "Copied", format_bytes(document->pool, cuda->totals.copy_bytes));
}

static const struct column duration_columns[] = {
    {"call", .cut = CUT_END},
    {.title = "count"},
    {.title = "host"},
    {"p50", .optional = 1},
    {"p99", .optional = 3},
    {"max", .optional = 2},
    {0},
};

static void add_duration(struct table *table, const char *name,
                         const struct profile_duration *duration)
{
    if (duration->count <= 0)
        return;
    table_text(table, name);
    table_count(table, duration->count);
    table_ns(table, duration->total_ns);
    table_ns(table, duration->p50_ns);
    table_ns(table, duration->p99_ns);
    table_ns(table, duration->max_ns);
}

static void describe_syncs(struct document *document)
{
    static const struct column columns[] = {
        {"kind", .left = true},
        {.title = "count"},
        {.title = "host"},
        {"p50", .optional = 1},
        {"p99", .optional = 3},
        {"max", .optional = 2},
        {0},
    };
    const struct profile_syncs *syncs = &document->profile->cuda.syncs;
    struct section *section =
        section_add(document, "syncs", "Syncs", "the host waits for the GPU", columns);
    struct table *table = section->table;
    /* Call sites have the other waits. */
    section->weight = weight_of_time(
        document, profile_sum(syncs->implicit.total_ns, syncs->spins.total_ns), WEIGHT_USEFUL);
    add_duration(table, "synchronize calls", &syncs->host);
    add_duration(table, "blocking copies, frees", &syncs->implicit);
    add_duration(table, "query spins", &syncs->spins);
    if (syncs->host.count > 0)
        document_figure(document, "Syncs", format_count(document->pool, syncs->host.count));
}

static void describe_driver_calls(struct document *document)
{
    const struct list *calls = &document->profile->cuda.calls;
    struct section *section =
        section_add(document, "calls", "Driver calls", "other than launches", duration_columns);
    section->weight = WEIGHT_FULL_ONLY;
    for (size_t i = 0; i < calls->count; i++) {
        const struct profile_call *call = calls->items[i];
        add_duration(section->table, call->name, &call->host);
    }
}

static void describe_errors(struct document *document)
{
    static const struct column columns[] = {
        {"call", .cut = CUT_END}, {"error", .cut = CUT_START}, {.title = "count"}, {0}};
    struct pool *pool = document->pool;
    const struct list *errors = &document->profile->cuda.errors;
    struct section *section =
        section_add(document, "errors", "Failed calls", "not counted as work", columns);
    if (job_has_failed(document->profile))
        section->weight = WEIGHT_VITAL;
    struct table *table = section->table;
    size_t shown = rows_shown(document, errors->count, 8);
    int64_t rest = 0;
    for (size_t i = 0; i < errors->count; i++) {
        const struct profile_error *error = errors->items[i];
        if (i >= shown) {
            rest = profile_sum(rest, error->count);
            continue;
        }
        table_text(table, error->call);
        table_text(table, error->name
                              ? error->name
                              : format_strings(pool, "code %s", format_number(pool, error->code)))
            ->tone = TONE_WARNING;
        table_count(table, error->count);
    }
    if (shown < errors->count) {
        table_start_rest(table, errors->count - shown, "kinds");
        table_skip(table, 1);
        table_count(table, rest);
    }
}

static bool has_row(const struct document *document, const struct profile_call_site *site)
{
    return document->detail == DETAIL_FULL || strcmp(site->kind, "alloc") != 0;
}

static void add_site(const struct document *document, struct table *table,
                     const struct profile_call_site *site)
{
    struct pool *pool = table->pool;
    table_text(table, call_site_kind_label(site->kind));
    table_place(document, table, site->python, site->function, site->library);
    table_value(
        table,
        format_strings(pool, "%s%s", site->estimated ? "~" : "", format_count(pool, site->count)),
        (double)site->count);
    table_bytes_if_any(table, site->bytes);
    table_ns(table, site->total_ns);
}

static void add_other_sites(struct table *table, const struct list *sites, size_t from)
{
    int64_t count = 0, total_ns = 0;
    for (size_t i = from; i < sites->count; i++) {
        const struct profile_call_site *site = sites->items[i];
        count = profile_sum(count, site->count);
        total_ns = profile_sum(total_ns, site->total_ns);
    }
    table_skip(table, 1);
    table_place_rest(table, 1, sites->count - from, "sites");
    table_count(table, count);
    table_skip(table, 1);
    table_ns(table, total_ns);
    table_end_row(table, TONE_FAINT);
}

/* A line that waits often stalls the GPU however short each wait is, so it gets the last row. */
static void promote_most_frequent(struct list *sites, size_t shown)
{
    size_t most = 0;
    for (size_t i = 1; i < sites->count; i++)
        if (((const struct profile_call_site *)sites->items[i])->count >
            ((const struct profile_call_site *)sites->items[most])->count)
            most = i;
    if (most < shown)
        return;
    void *site = sites->items[most];
    sites->items[most] = sites->items[shown - 1];
    sites->items[shown - 1] = site;
}

static void describe_call_sites(struct document *document)
{
    const struct list *all = &document->profile->annotations.call_sites;
    struct list sites = {0};
    bool is_any_named = false, has_lines = false, is_any_estimated = false;
    for (size_t i = 0; i < all->count; i++) {
        struct profile_call_site *site = all->items[i];
        if (!has_row(document, site))
            continue;
        list_append(document->pool, &sites, site);
        is_any_named |= site->function || site->python;
        has_lines |= site->python != NULL;
    }
    if (!is_any_named)
        return;
    const struct column columns[] = {
        {"call", .left = true},
        LINE_COLUMN,
        {"from", .cut = CUT_SYMBOL, .least = has_lines ? 22 : 0, .if_used = true},
        {"in", .cut = CUT_MIDDLE, .optional = has_lines ? 2 : 0, .if_used = true},
        {.title = "count"},
        {"bytes", .optional = 1, .if_used = true},
        {.title = "host"},
        {0},
    };
    struct section *section =
        section_add(document, "call-sites", "Call sites",
                    sites.count < all->count ? "other than allocations" : NULL, columns);
    section->weight = WEIGHT_KEY;
    section->is_opening = has_lines;
    section->table->lacks_rows = sites.count < all->count;
    size_t shown = rows_shown(document, sites.count, 8);
    promote_most_frequent(&sites, shown);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_call_site *site = sites.items[i];
        add_site(document, section->table, site);
        is_any_estimated |= site->estimated;
    }
    if (shown < sites.count)
        add_other_sites(section->table, &sites, shown);
    if (is_any_estimated)
        section_note(section, "~ marks a row that is estimated from sampled backtraces.");
}

void describe_calls(struct document *document)
{
    describe_copies(document);
    describe_syncs(document);
    describe_call_sites(document);
    describe_driver_calls(document);
    describe_errors(document);
}
