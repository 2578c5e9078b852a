/* What held device memory at the end, and at an out-of-memory error. */
#include "report/labels/frameworks.h"
#include "report/text/sections/places.h"
#include "report/text/sections/sections.h"

static void add_blocks(struct profile_live_memory *sum, const struct profile_live_memory *live)
{
    sum->blocks = profile_sum(sum->blocks, live->blocks);
    sum->bytes = profile_sum(sum->bytes, live->bytes);
}

static bool has_cached(const struct list *blocks)
{
    for (size_t i = 0; i < blocks->count; i++)
        if (live_memory_is_cached(blocks->items[i]))
            return true;
    return false;
}

static struct section *describe_live(struct document *document, const char *id, const char *title,
                                     const char *subtitle, const struct list *blocks)
{
    static const struct column columns[] = {
        LINE_COLUMN,
        {"allocated by", .cut = CUT_SYMBOL, .if_used = true},
        {"in", .cut = CUT_MIDDLE, .optional = 1, .if_used = true},
        {"region", .cut = CUT_START, .if_used = true},
        {.title = "blocks"},
        {.title = "bytes"},
        {0},
    };
    struct section *section = section_add(document, id, title, subtitle, columns);
    struct table *table = section->table;
    size_t shown = rows_shown(document, blocks->count, 5);
    struct profile_live_memory rest = {0};
    for (size_t i = 0; i < blocks->count; i++) {
        const struct profile_live_memory *live = blocks->items[i];
        if (i >= shown) {
            add_blocks(&rest, live);
            continue;
        }
        table_place(document, table, live->python, live->function, live->library);
        table_text(table, path_label(document->pool, &live->region));
        table_count(table, live->blocks);
        table_bytes(table, live->bytes);
    }
    if (shown < blocks->count) {
        table_place_rest(table, 0, blocks->count - shown, "places");
        table_skip(table, 1);
        table_count(table, rest.blocks);
        table_bytes(table, rest.bytes);
    }
    if (has_cached(blocks))
        section_note(
            section,
            "A row says where the allocator's cache grew. Any tensor may use those blocks by now.");
    return section;
}

/* "64.0 MiB at train.py:30, in main (region step)". */
static const char *request_of(struct pool *pool, const struct profile_memory_failure *failure)
{
    const char *place = place_phrase(pool, failure->python, failure->function);
    const char *request =
        format_strings(pool, "%s %s", format_bytes(pool, failure->requested_bytes),
                       place ? place : "in an unknown function");
    return failure->region.count == 0 ? request
                                      : format_strings(pool, "%s (region %s)", request,
                                                       path_label(pool, &failure->region));
}

static void alert_failures(struct document *document, const struct list *failures)
{
    struct pool *pool = document->pool;
    const struct profile_memory_failure *first = failures->items[0];
    const char *who =
        document->process_count > 1 ? document_process(document, first->process) : "the process";
    const char *others = failures->count > 1
                             ? format_strings(pool, " %s ran out too.",
                                              format_counted(pool, (int64_t)failures->count - 1,
                                                             "other process", "other processes"))
                             : "";
    bool has_failed = job_has_failed(document->profile);
    document_alert(document, has_failed ? TONE_BAD : TONE_WARNING, "Out of memory",
                   format_strings(pool, "%s was refused %s.%s%s", who, request_of(pool, first),
                                  memory_holders_sentence(document, first->process), others));
}

/* The outermost region around the error that had come round several times, or NULL. */
static const struct profile_region *loop_around(const struct document *document,
                                                const struct profile_memory_failure *failure)
{
    const struct list *regions = &document->profile->annotations.regions;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        if (region->calls / 2 > document->process_count &&
            path_starts_with(&failure->region, &region->path))
            return region;
    }
    return NULL;
}

/*
 * A cache grows only once its free blocks are used up. So after some turns of a loop, those that
 * were reserved before it hold weights or the loop's own tensors, and their places would mislead.
 */
static struct section *describe_failure(struct document *document,
                                        const struct profile_memory_failure *failure)
{
    const struct profile_region *loop = loop_around(document, failure);
    struct list named = {0};
    struct profile_live_memory earlier = {0};
    for (size_t i = 0; i < failure->live.count; i++) {
        struct profile_live_memory *live = failure->live.items[i];
        if (loop && live_memory_is_cached(live) && !path_starts_with(&live->region, &loop->path))
            add_blocks(&earlier, live);
        else
            list_append(document->pool, &named, live);
    }
    struct section *section = describe_live(document, "out-of-memory", "Live when out of memory",
                                            document_process(document, failure->process), &named);
    if (earlier.blocks > 0) {
        table_text(section->table, "(the rest of the cache)");
        table_skip(section->table, 3);
        table_count(section->table, earlier.blocks);
        table_bytes(section->table, earlier.bytes);
    }
    return section;
}

static void describe_failures(struct document *document, const struct list *failures)
{
    struct pool *pool = document->pool;
    alert_failures(document, failures);
    for (size_t i = 0; i < failures->count; i++) {
        const struct profile_memory_failure *failure = failures->items[i];
        struct section *section = describe_failure(document, failure);
        section->weight = i == 0 ? WEIGHT_VITAL : i == 1 ? WEIGHT_KEY : WEIGHT_FULL_ONLY;
        if (i > 0)
            section_note(section,
                         format_strings(pool, "It was refused %s.", request_of(pool, failure)));
    }
}

static bool has_advice_on_memory(const struct profile *profile)
{
    for (size_t i = 0; i < profile->advice.count; i++)
        if (((const struct profile_advice *)profile->advice.items[i])->at_stake_bytes > 0)
            return true;
    return false;
}

void describe_live_memory(struct document *document)
{
    const struct profile_annotations *annotations = &document->profile->annotations;
    if (annotations->memory_at_failure.count > 0)
        describe_failures(document, &annotations->memory_at_failure);
    describe_live(document, "live-memory", "Live at the end", NULL, &annotations->live_memory)
        ->weight = has_advice_on_memory(document->profile) ? WEIGHT_KEY : WEIGHT_BACKGROUND;
}
