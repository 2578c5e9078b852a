/* What a step takes in each process, and the ranks that are late. */
#include "base/numbers.h"
#include "report/text/sections/sections.h"

enum { BRIEF_ROWS = 8 };

static void alert_late(struct document *document, const struct profile_lateness *late)
{
    struct pool *pool = document->pool;
    const struct profile_rank_range *only = late->ranks.count == 1 ? late->ranks.items[0] : NULL;
    bool is_one = only && only->first == only->last;
    bool by_lead = compare_texts(late->measure, LATE_BY_LEAD) == 0;
    document_alert(document, TONE_WARNING, "Late",
                   format_strings(pool, "%s spent %s%s a step %s, against a usual %s.", late->label,
                                  is_one ? "" : "up to ", format_ns(pool, late->late_ns),
                                  by_lead ? "before the first launch" : "outside waits for the GPU",
                                  format_ns(pool, late->usual_ns)));
}

struct step_row {
    const struct profile_process *process;
    bool is_late;
};

/* Lateness shows in one of the two, by how the others wait. */
static int64_t own_and_lead_ns(const struct step_row *row)
{
    return profile_sum(step_own_ns(row->process->step), row->process->step->lead_ns);
}

static int latest_first(const void *left, const void *right)
{
    const struct step_row *a = left, *b = right;
    int order = b->is_late - a->is_late;
    return order ? order : larger_first(own_and_lead_ns(a), own_and_lead_ns(b));
}

static int by_rank(const void *left, const void *right)
{
    const struct step_row *a = left, *b = right;
    return compare_numbers(a->process->rank, b->process->rank);
}

static void add_row(const struct document *document, struct table *table,
                    const struct step_row *row, bool names_region)
{
    const struct profile_step *step = row->process->step;
    table_text(table,
               format_strings(table->pool, "%s%s", document_process(document, row->process->id),
                              row->is_late ? " (late)" : ""));
    table_text(table, names_region ? step->region : "");
    table_count(table, step->visits.count);
    table_ns(table, step->visits.p50_ns);
    table_ns(table, step->visits.p99_ns);
    table_ns(table, step->cycle_ns);
    table_ns(table, step_own_ns(step));
    table_ns(table, step->lead_ns);
    table_end_row(table, row->is_late ? TONE_WARNING : TONE_PLAIN);
}

/* The others' times are at most these. */
static void add_other_rows(struct table *table, const struct list *rows, size_t from)
{
    int64_t most_ns[5] = {PROFILE_NULL, PROFILE_NULL, PROFILE_NULL, PROFILE_NULL, PROFILE_NULL};
    for (size_t i = from; i < rows->count; i++) {
        const struct profile_step *step = ((const struct step_row *)rows->items[i])->process->step;
        int64_t ns[] = {step->visits.p50_ns, step->visits.p99_ns, step->cycle_ns, step_own_ns(step),
                        step->lead_ns};
        for (size_t k = 0; k < 5; k++)
            most_ns[k] = ns[k] > most_ns[k] ? ns[k] : most_ns[k];
    }
    table_start_rest(table, rows->count - from, "(max)");
    table_skip(table, 2);
    for (size_t k = 0; k < 5; k++)
        table_ns(table, most_ns[k]);
    table_end_row(table, TONE_FAINT);
}

void describe_steps(struct document *document)
{
    static const struct column columns[] = {
        {"process", .cut = CUT_MIDDLE},
        {"region", .cut = CUT_START, .if_used = true},
        {"steps", .optional = 2},
        {.title = "p50"},
        {"p99", .optional = 3},
        {"cycle", .optional = 1},
        {.title = "not waiting"},
        {"to launch", .if_used = true},
        {0},
    };
    struct pool *pool = document->pool;
    const struct profile *profile = document->profile;
    for (size_t i = 0; i < profile->job.worlds.count; i++)
        if (((const struct profile_world *)profile->job.worlds.items[i])->late)
            alert_late(document,
                       ((const struct profile_world *)profile->job.worlds.items[i])->late);
    struct list rows = {0};
    const char *region = NULL;
    bool regions_differ = false, has_late = false;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (!process->step)
            continue;
        struct step_row *row = pool_alloc(pool, sizeof *row);
        *row = (struct step_row){process,
                                 lateness_includes(lateness_around(profile, process), process)};
        list_append(pool, &rows, row);
        has_late |= row->is_late;
        regions_differ |= region && compare_texts(region, process->step->region) != 0;
        region = process->step->region;
    }
    if (rows.count < 2)
        return;
    size_t shown = rows_shown(document, rows.count, BRIEF_ROWS);
    list_sort(pool, &rows, shown < rows.count ? latest_first : by_rank);
    struct section *section =
        section_add(document, "steps", "Steps", regions_differ ? NULL : region, columns);
    section->weight = has_late ? WEIGHT_ANSWER : WEIGHT_KEY;
    for (size_t i = 0; i < shown; i++)
        add_row(document, section->table, rows.items[i], regions_differ);
    if (shown < rows.count)
        add_other_rows(section->table, &rows, shown);
    section_note(section, "A cycle is from one step's end to the next. The last columns are parts "
                          "of it.");
}
