/* Who had a GPU's memory when a process ran out of it. */
#include "report/text/sections/holders.h"
#include "report/text/sections/sections.h"

/* Each process's latest error on each GPU, since a caching allocator gets over earlier ones. */
static struct list latest_errors(const struct document *document)
{
    struct pool *pool = document->pool;
    const struct list *readings = &document->profile->cuda.vram_readings;
    struct name_sums places = {.pool = pool};
    for (size_t i = 0; i < readings->count; i++) {
        struct profile_vram_reading *reading = readings->items[i];
        if (reading->out_of_memory)
            name_sums_file(&places,
                           format_strings(pool, "%s %s", format_number(pool, reading->process),
                                          format_number(pool, reading->device)),
                           0, reading);
    }
    struct list errors = {0};
    for (size_t i = 0; i < places.entries.count; i++) {
        const struct list *all = &((const struct name_sum *)places.entries.items[i])->items;
        list_append(pool, &errors, all->items[all->count - 1]);
    }
    return errors;
}

static int64_t bytes_of_holders(const struct profile_vram_reading *reading, size_t from)
{
    int64_t bytes = 0;
    for (size_t i = from; i < reading->holders.count; i++)
        bytes = profile_sum(
            bytes, ((const struct profile_memory_holder *)reading->holders.items[i])->bytes);
    return bytes;
}

/* A process alone on a GPU still has a context there, which is no news. */
static bool others_matter(const struct profile_vram_reading *reading)
{
    return reading->holders.count > 0 ||
           (reading->other_bytes > 0 && reading->other_bytes >= reading->total_bytes / 10);
}

const char *memory_holders_sentence(const struct document *document, int64_t process)
{
    struct pool *pool = document->pool;
    const struct list *readings = &document->profile->cuda.vram_readings;
    const struct profile_vram_reading *error = NULL;
    for (size_t i = 0; i < readings->count; i++) {
        const struct profile_vram_reading *reading = readings->items[i];
        error = reading->out_of_memory && reading->process == process ? reading : error;
    }
    if (!error || !others_matter(error))
        return "";
    const struct profile_memory_holder *largest =
        error->holders.count ? error->holders.items[0] : NULL;
    if (error->holders.count == 0 ||
        error->other_bytes > profile_sum(bytes_of_holders(error, 0), largest->bytes))
        return format_strings(pool, " It is not known who had %s of the GPU's memory.",
                              format_bytes(pool, error->other_bytes - bytes_of_holders(error, 0)));
    size_t others = error->holders.count - 1;
    const struct profile_memory_holder *last = error->holders.items[others];
    const char *who =
        others == 1 ? job_title(document->jobs, last->process)
                    : format_counted(pool, (int64_t)others, "other process", "other processes");
    const char *rest = others ? format_strings(pool, ", and %s had %s", who,
                                               format_bytes(pool, bytes_of_holders(error, 1)))
                              : "";
    return format_strings(pool, " %s had %s%s.", job_title(document->jobs, largest->process),
                          format_bytes(pool, largest->bytes), rest);
}

static void end_row(struct table *table, const struct profile_vram_reading *error, int64_t bytes,
                    enum tone tone)
{
    table_bytes(table, bytes);
    table_percent(table, share_of(bytes, error->total_bytes));
    table_end_row(table, tone);
}

static void add_remainder(struct table *table, const struct profile_vram_reading *error,
                          const char *name, int64_t bytes)
{
    struct cell *cell = table_text(table, name);
    cell->is_remainder = true;
    table_skip(table, 2);
    end_row(table, error, bytes, TONE_FAINT);
}

static void add_unexplained(struct section *section, const struct profile_vram_reading *error)
{
    struct pool *pool = section->table->pool;
    int64_t listed = bytes_of_holders(error, 0);
    if (error->other_bytes > listed) {
        add_remainder(section->table, error, "unexplained", error->other_bytes - listed);
        section_note(
            section,
            error->reason
                ? format_strings(pool, "Unexplained, besides contexts and code: %s.", error->reason)
                : "Unexplained: contexts and code, and any process that was not seen.");
    } else if (error->other_bytes == PROFILE_NULL && error->reason) {
        section_note(section, format_strings(pool, "There may be more: %s.", error->reason));
    } else if (error->other_bytes >= 0 && error->other_bytes < listed - listed / 50) {
        section_note(section, format_strings(pool,
                                             "The holders' figures are from about that time, and "
                                             "add up to more than the %s that others then had.",
                                             format_bytes(pool, error->other_bytes)));
    }
}

static struct section *describe_error(struct document *document,
                                      const struct profile_vram_reading *error)
{
    static const struct column columns[] = {
        HOLDER_COLUMNS, {.title = "memory"}, {"share", .optional = 1, .if_used = true}, {0}};
    struct pool *pool = document->pool;
    const char *when =
        format_strings(pool, "GPU %s, when %s ran out", gpu_of_reading(&document->gpus, error),
                       document_process(document, error->process));
    struct section *section =
        section_add(document, "memory-holders", "Who had the memory", when, columns);
    struct table *table = section->table;
    section->keeps_order = true;
    size_t count = error->holders.count, shown = rows_shown(document, count, 6);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_memory_holder *holder = error->holders.items[i];
        table_holder(table, document->jobs, holder->process);
        end_row(table, error, holder->bytes, TONE_PLAIN);
    }
    if (shown < count) {
        table_start_rest(table, count - shown, "");
        table_skip(table, 2);
        end_row(table, error, bytes_of_holders(error, shown), TONE_FAINT);
    }
    add_unexplained(section, error);
    add_remainder(table, error, "the process itself", error->own_bytes);
    add_remainder(table, error, "free", error->free_bytes);
    return section;
}

void describe_memory_holders(struct document *document)
{
    struct list errors = latest_errors(document);
    for (size_t i = 0, shown = 0; i < errors.count; i++) {
        const struct profile_vram_reading *error = errors.items[i];
        if (error->holders.count == 0 && error->other_bytes <= 0)
            continue;
        enum weight weight = WEIGHT_FULL_ONLY;
        if (others_matter(error) && shown < 2)
            weight = shown++ == 0 ? WEIGHT_VITAL : WEIGHT_KEY;
        describe_error(document, error)->weight = weight;
    }
}
