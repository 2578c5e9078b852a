/* The region tree, and what the program itself counted in it. */
#include "report/text/sections/regions.h"

#include <string.h>

#include "base/numbers.h"

enum { BRIEF_REGIONS = 30 };

static int longest_then_outermost(const void *a, const void *b)
{
    const struct profile_region *left = a, *right = b;
    int order = larger_first(left->total_ns, right->total_ns);
    return order ? order : larger_first((int64_t)right->path.count, (int64_t)left->path.count);
}

/* The longest regions and their ancestors, in the order of the tree. */
static struct list regions_shown(const struct document *document)
{
    const struct list *all = &document->profile->annotations.regions;
    size_t count = rows_shown(document, all->count, BRIEF_REGIONS);
    if (count == all->count)
        return *all;
    struct list longest = sorted_copy(document->pool, all, longest_then_outermost), backwards = {0};
    size_t wanted_above = 0;
    for (size_t i = all->count; i-- > 0;) {
        struct profile_region *region = all->items[i];
        bool is_kept = region->path.count < wanted_above;
        for (size_t k = 0; k < count && !is_kept; k++)
            is_kept = longest.items[k] == region;
        if (is_kept) {
            wanted_above = region->path.count;
            list_append(document->pool, &backwards, region);
        }
    }
    struct list shown = {0};
    for (size_t i = backwards.count; i-- > 0 && shown.count < 2 * BRIEF_REGIONS;)
        list_append(document->pool, &shown, backwards.items[i]);
    return shown;
}

/* Each name from emit_nvtx() ends like ", seq = #, op_id = #", which would crowd out the rest. */
static const char *without_folded_fields(struct pool *pool, const char *name)
{
    size_t length = strlen(name);
    while (length > 4 && memcmp(name + length - 4, " = #", 4) == 0) {
        const char *comma = memrchr(name, ',', length);
        if (!comma || comma == name)
            break;
        length = (size_t)(comma - name);
    }
    return name[length] ? pool_text_bytes(pool, name, length) : name;
}

void add_region_name(const struct document *document, struct table *table,
                     const struct profile_region *region, bool is_starred)
{
    const char *name = region->name;
    if (document->detail != DETAIL_FULL)
        name = without_folded_fields(table->pool, name);
    if (region->domain && *region->domain)
        name = format_strings(table->pool, "%s: %s", region->domain, name);
    if (is_starred)
        name = format_strings(table->pool, "%s *", name);
    table_text(table, name)->indent = region->path.count ? (unsigned)region->path.count - 1 : 0;
}

static void add_work(struct table *table, const struct profile_work *work)
{
    table_count(table, profile_sum(work->launches, work->replayed_launches));
    table_count(table, work->syncs);
    table_count(table, work->copies);
    table_bytes(table, work->copy_bytes);
    table_count(table, work->allocs);
}

static bool has_work(const struct profile_work *work)
{
    return work->launches > 0 || work->replayed_launches > 0 || work->syncs > 0 ||
           work->copies > 0 || work->allocs > 0;
}

static void add_region(const struct document *document, struct table *table,
                       const struct profile_region *region)
{
    add_region_name(document, table, region, region->open_calls > 0);
    table_count(table, region->calls);
    if (region->kind && strcmp(region->kind, "mark") == 0) {
        table_text(table, "mark");
        table_end_row(table, TONE_PLAIN);
        return;
    }
    table_ns(table, region->total_ns);
    table_ns(table, region->self_ns);
    add_work(table, &region->work);
    table_bytes(table, region->peak_bytes);
    table_bytes(table, region->live_bytes);
    table_ns(table, region->visits.p50_ns);
    table_ns(table, region->visits.max_ns);
    if (!has_work(&region->other_threads))
        return;
    struct cell *cell = table_text(table, "+ other threads");
    cell->indent = (unsigned)region->path.count;
    table_skip(table, 3);
    add_work(table, &region->other_threads);
    table_end_row(table, TONE_FAINT);
}

static void describe_tree(struct document *document, const struct list *shown)
{
    static const struct column columns[] = {
        {"region", .cut = CUT_MIDDLE, .least = 28},
        {.title = "calls"},
        {.title = "total"},
        {.title = "self"},
        {"launches", .if_used = true},
        {"syncs", .optional = 1, .spills = true, .if_used = true},
        {"copies", .optional = 2, .spills = true, .if_used = true},
        {"copied", .optional = 4, .if_used = true},
        {"allocs", .optional = 5, .if_used = true},
        {"peak", .optional = 2, .spills = true, .if_used = true},
        {"live", .optional = 3, .if_used = true},
        {"p50", .optional = 6},
        {"max", .optional = 6},
        {0},
    };
    struct section *section = section_add(document, "regions", "Regions", "host time", columns);
    section->is_main = section->keeps_order = true;
    bool is_any_open = false;
    for (size_t i = 0; i < shown->count; i++) {
        const struct profile_region *region = shown->items[i];
        add_region(document, section->table, region);
        is_any_open |= region->open_calls > 0;
    }
    if (document->process_count > 1)
        section_note(section, "Figures add up over processes, but a peak is that of one process.");
    if (is_any_open)
        section_note(section, "* had not ended when its process was last seen.");
    size_t count = document->profile->annotations.regions.count;
    if (shown->count < count) {
        table_start_rest(section->table, count - shown->count, "regions");
        table_end_row(section->table, TONE_FAINT);
    }
}

static void add_counter(struct table *table, const char *name, const char *place, int64_t value)
{
    table_text(table, name);
    table_text(table, place);
    size_t length = strlen(name);
    if (length > 6 && strcmp(name + length - 6, "_bytes") == 0)
        table_bytes(table, value);
    else if (length > 3 && strcmp(name + length - 3, "_ns") == 0)
        table_ns(table, value);
    else
        table_count(table, value);
}

static void add_counters(struct table *table, const struct list *counters, const char *place,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct profile_counter *counter = counters->items[i];
        add_counter(table, counter->name, place, counter->value);
    }
}

static void describe_counters(struct document *document)
{
    static const struct column columns[] = {{"counter", .cut = CUT_MIDDLE},
                                            {"region", .cut = CUT_START, .if_used = true},
                                            {.title = "value"},
                                            {0}};
    const struct profile_annotations *annotations = &document->profile->annotations;
    struct table *table = section_add(document, "counters", "Counters", NULL, columns)->table;
    size_t shown = rows_shown(document, annotations->counters.count, 12);
    add_counters(table, &annotations->counters, "", shown);
    if (shown < annotations->counters.count) {
        table_start_rest(table, annotations->counters.count - shown, "counters");
        table_end_row(table, TONE_FAINT);
    }
    for (size_t i = 0; i < annotations->regions.count; i++) {
        const struct profile_region *region = annotations->regions.items[i];
        if (document->detail == DETAIL_FULL)
            add_counters(table, &region->counters, path_label(document->pool, &region->path),
                         region->counters.count);
        else
            table->lacks_rows |= region->counters.count > 0;
    }
}

static bool has_host_memory(const struct profile_region *region)
{
    return region->stack_peak_bytes > 0 || region->host_allocs > 0;
}

void add_other_regions(const struct document *document, struct table *table,
                       bool (*has_row)(const struct profile_region *))
{
    const struct list *all = &document->profile->annotations.regions;
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += has_row(all->items[i]);
    if (count == table_rows(table))
        return;
    table_start_rest(table, count - table_rows(table), "regions");
    table_end_row(table, TONE_FAINT);
}

static void describe_host_memory(struct document *document, const struct list *shown)
{
    static const struct column columns[] = {
        {"region", .cut = CUT_START},
        {"stack peak", .if_used = true},
        {"allocs", .if_used = true},
        {"allocated", .optional = 1, .if_used = true},
        {"peak", .if_used = true},
        {"live", .if_used = true},
        {0},
    };
    struct table *table =
        section_add(document, "host-memory", "Host memory", "as the program told it", columns)
            ->table;
    for (size_t i = 0; i < shown->count; i++) {
        const struct profile_region *region = shown->items[i];
        if (!has_host_memory(region))
            continue;
        table_text(table, path_label(document->pool, &region->path));
        table_bytes(table, region->stack_peak_bytes);
        table_count(table, region->host_allocs);
        table_bytes(table, region->host_alloc_bytes);
        table_bytes(table, region->host_peak_bytes);
        table_bytes(table, region->host_live_bytes);
    }
    add_other_regions(document, table, has_host_memory);
}

void describe_regions(struct document *document)
{
    struct list shown = regions_shown(document);
    describe_tree(document, &shown);
    describe_counters(document);
    describe_host_memory(document, &shown);
    if (document->profile->annotations.sampler)
        describe_sampler(document, &shown);
}
