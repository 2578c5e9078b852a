/* Copies, the host's waits for the GPU, where they come from, and calls that failed. */
#include <string.h>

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
    struct table *table = section_add(document, "copies", "Copies", NULL, columns)->table;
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
    }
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
    struct table *table =
        section_add(document, "syncs", "Syncs", "the host waits for the GPU", columns)->table;
    add_duration(table, "synchronize calls", &syncs->host);
    add_duration(table, "blocking copies, frees", &syncs->implicit);
    add_duration(table, "query spins", &syncs->spins);
    if (syncs->host.count > 0)
        document_figure(document, "Syncs", format_count(document->pool, syncs->host.count));
}

static void describe_driver_calls(struct document *document)
{
    const struct list *calls = &document->profile->cuda.calls;
    struct table *table =
        section_add(document, "calls", "Driver calls", "other than launches", duration_columns)
            ->table;
    for (size_t i = 0; i < calls->count; i++) {
        const struct profile_call *call = calls->items[i];
        add_duration(table, call->name, &call->host);
    }
}

static void describe_errors(struct document *document)
{
    static const struct column columns[] = {
        {"call", .cut = CUT_END}, {"error", .cut = CUT_START}, {.title = "count"}, {0}};
    struct pool *pool = document->pool;
    const struct list *errors = &document->profile->cuda.errors;
    struct table *table =
        section_add(document, "errors", "Failed calls", "not counted as work", columns)->table;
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

static void describe_call_sites(struct document *document)
{
    static const struct column columns[] = {
        {"call", .left = true},
        {"from", .cut = CUT_SYMBOL},
        {"in", .cut = CUT_MIDDLE, .if_used = true},
        {.title = "count"},
        {"bytes", .optional = 1, .if_used = true},
        {.title = "host"},
        {0},
    };
    struct pool *pool = document->pool;
    const struct list *all = &document->profile->annotations.call_sites;
    struct list sites = {0};
    bool is_any_named = false, is_any_estimated = false;
    for (size_t i = 0; i < all->count; i++)
        if (has_row(document, all->items[i]))
            list_append(pool, &sites, all->items[i]);
    size_t shown = rows_shown(document, sites.count, 6);
    for (size_t i = 0; i < shown; i++)
        is_any_named |= ((const struct profile_call_site *)sites.items[i])->function != NULL;
    if (!is_any_named)
        return;
    struct section *section = section_add(document, "call-sites", "Call sites", NULL, columns);
    struct table *table = section->table;
    for (size_t i = 0; i < shown; i++) {
        const struct profile_call_site *site = sites.items[i];
        table_text(table, strcmp(site->kind, "pageable_copy") == 0 ? "pageable copy" : site->kind);
        table_text(table, site->function ? site->function : "unknown");
        table_text(table, site->library ? site->library : "");
        table_value(table,
                    format_strings(pool, "%s%s", site->estimated ? "~" : "",
                                   format_count(pool, site->count)),
                    (double)site->count);
        table_bytes_if_any(table, site->bytes);
        table_ns(table, site->total_ns);
        is_any_estimated |= site->estimated;
    }
    if (shown < sites.count) {
        table_skip(table, 1);
        table_start_rest(table, sites.count - shown, "sites");
        table_end_row(table, TONE_FAINT);
    }
    if (is_any_estimated)
        section_note(section, "~ marks a row that is estimated from sampled backtraces.");
}

void describe_calls(struct document *document)
{
    describe_copies(document);
    describe_syncs(document);
    describe_call_sites(document);
    if (document->detail == DETAIL_FULL)
        describe_driver_calls(document);
    describe_errors(document);
}
