/* A row for each process. */
#include "report/text/sections/processes.h"

#include "report/labels/helpers.h"
#include "report/text/sections/holders.h"
#include "report/text/sections/sections.h"

static bool has_failed(const struct profile_process *process)
{
    return process_ended_by(process, END_SIGNAL) || process_ended_by(process, END_UNKNOWN) ||
           (process->exit_code != PROFILE_NULL && process->exit_code != 0);
}

static size_t failed_rows(const struct profile *profile)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        count += process->profiled && has_failed(process) && !process->dismissed;
    }
    return count;
}

bool job_has_failed(const struct profile *profile)
{
    return profile->job.stopped || failed_rows(profile) > 0;
}

static bool is_odd_rank(const struct profile *profile, const struct profile_process *process)
{
    for (size_t w = 0; w < profile->job.worlds.count; w++) {
        const struct profile_world *world = profile->job.worlds.items[w];
        for (size_t g = 0; g < world->groups.count; g++) {
            const struct profile_rank_group *group = world->groups.items[g];
            if (group->odd && group->process == process->id)
                return true;
        }
    }
    return false;
}

/* Where only some rows are shown, these come first: the odd, the failed, the summed. */
static int urgency_of(const struct profile *profile, const struct profile_process *process)
{
    if (is_odd_rank(profile, process))
        return 4;
    if (has_failed(process) && !process->dismissed)
        return 3;
    return process->summed > 0 ? 2 : has_failed(process);
}

struct list telling_processes(const struct document *document, size_t when_brief)
{
    const struct list *all = &document->profile->job.processes;
    bool is_cut = rows_shown(document, all->count, when_brief) < all->count;
    struct list ordered = {0};
    for (int urgency = 4; urgency >= 0; urgency--)
        for (size_t i = 0; i < all->count; i++) {
            struct profile_process *process = all->items[i];
            int own = is_cut ? urgency_of(document->profile, process) : 0;
            if (process->profiled && own == urgency)
                list_append(document->pool, &ordered, process);
        }
    return ordered;
}

const char *with_helper(const struct document *document, const struct profile_process *process,
                        const char *name)
{
    const char *program = process_program(process);
    const char *job = process_program(job_of(document->jobs, process->id));
    return compare_texts(job, program) == 0
               ? name
               : format_strings(document->pool, "%s (%s)", name, program);
}

static void add_process(const struct document *document, struct table *table,
                        const struct profile_process *process)
{
    const char *command = process_command(document->pool, process);
    if (process->summed > 0) {
        table_text(table, process_label(document->pool, process, false));
        table_text(table, "");
    } else {
        if (document->detail == DETAIL_BRIEF)
            table_text(table, with_helper(document, process,
                                          process_program(job_of(document->jobs, process->id))));
        else if (!process_is_helper(process) && job_has_lookalikes(document->jobs, process->id))
            table_command(table, document->jobs, process->id, "");
        else
            table_text(table, command);
        table_number(table, process->pid);
    }
    table_number(table, process->rank);
    table_text(table, document->has_many_hosts ? process->host : "");
    table_text(table, gpus_of_process(document->pool, &document->gpus, process->id));
    table_ns(table, process->wall_ns);
    table_count(table, process->launches);
    table_count(table, process->syncs);
    table_bytes(table, process->peak_bytes);
    table_text(table, process_ending(document->pool, process))->tone =
        has_failed(process) ? TONE_BAD : TONE_PLAIN;
}

size_t processes_from(const struct list *rows, size_t from)
{
    return (size_t)processes_in_rows(
        &(struct list){.items = rows->items + from, .count = rows->count - from});
}

static void add_other_processes(struct table *table, const struct list *processes, size_t from)
{
    int64_t launches = 0, syncs = 0, failed = 0;
    for (size_t i = from; i < processes->count; i++) {
        const struct profile_process *process = processes->items[i];
        launches = profile_sum(launches, process->launches);
        syncs = profile_sum(syncs, process->syncs);
        failed = profile_sum(failed, has_failed(process) ? processes_in_row(process) : 0);
    }
    table_start_rest(table, processes_from(processes, from), "");
    table_skip(table, 5);
    table_count(table, launches);
    table_count(table, syncs);
    table_text(table, "");
    table_text(table,
               failed ? format_strings(table->pool, "%s failed", format_count(table->pool, failed))
                      : "");
    table_end_row(table, TONE_FAINT);
}

static void describe_each(struct document *document)
{
    enum { BRIEF_ROWS = 16 };
    static const struct column columns[] = {
        {"program", .cut = CUT_END, .least = 14},
        {.title = "pid"},
        {"rank", .if_used = true},
        {"host", .cut = CUT_MIDDLE, .if_used = true},
        {"gpu", .cut = CUT_END, .if_used = true},
        {"wall", .optional = 2},
        {"launches", .if_used = true},
        {"syncs", .optional = 3, .if_used = true},
        {"peak", .optional = 1, .if_used = true},
        {"end", .left = true, .wraps = true},
        {0},
    };
    size_t failed = failed_rows(document->profile),
           rows = failed < BRIEF_PROCESSES ? failed + 1 : BRIEF_PROCESSES;
    if (failed == 0)
        rows = BRIEF_ROWS;
    struct list processes = telling_processes(document, rows);
    if (processes.count < 2)
        return;
    const char *count = format_count(document->pool, document->process_count);
    struct section *section = section_add(document, "processes", "Processes", count, columns);
    section->weight = failed > 0 ? WEIGHT_VITAL : WEIGHT_BACKGROUND;
    struct table *table = section->table;
    if (document->process_count > (int64_t)processes.count)
        section_note(section, "× marks a sum of finished workers, with the highest of their peaks. "
                              "Under --dir, each keeps its own row.");
    size_t shown = rows_shown(document, processes.count, rows);
    for (size_t i = 0; i < shown; i++)
        add_process(document, table, processes.items[i]);
    if (shown < processes.count)
        add_other_processes(table, &processes, shown);
}

void describe_processes(struct document *document)
{
    describe_each(document);
    describe_ranks(document);
    describe_python_stacks(document);
    describe_steps(document);
    describe_unfinished_processes(document);
}
