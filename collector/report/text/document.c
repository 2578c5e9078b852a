#include <math.h>

#include "report/advice/advice.h"
#include "report/text/sections/sections.h"

static int vital_first(const void *a, const void *b)
{
    const struct section *left = a, *right = b;
    return (right->weight == WEIGHT_VITAL) - (left->weight == WEIGHT_VITAL);
}

static struct document *build(struct document start)
{
    struct document *document = pool_alloc(start.pool, sizeof *document);
    *document = start;
    describe_job(document);
    describe_sharing(document);
    describe_activity(document);
    describe_usual_step(document);
    describe_kernels(document);
    describe_graphs(document);
    describe_calls(document);
    describe_memory(document);
    describe_regions(document);
    describe_processes(document);
    describe_runs(document);
    describe_missed(document);
    list_sort(document->pool, &document->sections, vital_first);
    return document;
}

struct document *document_build(struct pool *pool, const struct profile *profile,
                                enum detail detail)
{
    return build((struct document){pool, profile, detail, .most_rows = SIZE_MAX});
}

struct document *document_build_small(struct pool *pool, const struct profile *profile,
                                      size_t most_rows)
{
    return build((struct document){pool, profile, DETAIL_BRIEF, .most_rows = most_rows});
}

struct section *section_add(struct document *document, const char *id, const char *title,
                            const char *subtitle, const struct column *columns)
{
    struct pool *pool = document->pool;
    struct section *section = pool_alloc(pool, sizeof *section);
    *section =
        (struct section){.id = id, .title = title, .subtitle = subtitle, .weight = WEIGHT_USEFUL};
    section->table = table_new(
        pool, subtitle ? format_strings(pool, "%s (%s)", title, subtitle) : title, columns);
    list_append(pool, &document->sections, section);
    return section;
}

static void add_note(struct pool *pool, struct list *notes, struct note note)
{
    struct note *copy = pool_alloc(pool, sizeof *copy);
    *copy = note;
    list_append(pool, notes, copy);
}

void section_note(struct section *section, const char *text)
{
    add_note(section->table->pool, &section->notes, (struct note){TONE_FAINT, NULL, text});
}

void section_warn(struct section *section, const char *text)
{
    add_note(section->table->pool, &section->notes, (struct note){TONE_WARNING, "Warning", text});
}

void document_alert(struct document *document, enum tone tone, const char *label, const char *text)
{
    add_note(document->pool, &document->alerts, (struct note){tone, label, text});
}

void document_remark(struct document *document, const char *text)
{
    list_append(document->pool, &document->remarks, (void *)text);
}

void document_figure(struct document *document, const char *label, const char *value)
{
    struct figure *figure = pool_alloc(document->pool, sizeof *figure);
    *figure = (struct figure){label, value};
    list_append(document->pool, &document->figures, figure);
}

void table_start_rest(struct table *table, size_t count, const char *many)
{
    const char *number = format_count(table->pool, (int64_t)count);
    table->lacks_rows = true;
    table_text(table, format_strings(table->pool, "%s more%s%s", number, *many ? " " : "", many))
        ->tone = TONE_FAINT;
}

struct list sorted_copy(struct pool *pool, const struct list *list,
                        int (*compare)(const void *, const void *))
{
    struct list copy = {0};
    for (size_t i = 0; i < list->count; i++)
        list_append(pool, &copy, list->items[i]);
    list_sort(pool, &copy, compare);
    return copy;
}

const char *document_process(const struct document *document, int64_t id)
{
    return job_label(document->jobs, id);
}

enum weight weight_of_time(const struct document *document, int64_t ns, enum weight weight)
{
    return time_matters(ns, document->profile->wall_ns) ? weight : WEIGHT_BACKGROUND;
}

double share_of(int64_t part, int64_t whole)
{
    return part == PROFILE_NULL || whole <= 0 ? NAN : (double)part / (double)whole;
}
