#include "report/text/sections/holders.h"

#include "report/labels/labels.h"
#include "report/labels/units.h"

void table_command(struct table *table, struct job_names *jobs, int64_t id, const char *prefix)
{
    struct pool *pool = table->pool;
    const char *command = process_command(pool, job_of(jobs, id));
    struct cell *cell =
        table_text(table, format_strings(pool, "%s%s", prefix, command ? command : "(no command)"));
    if (!command)
        return;
    cell->shorter =
        display_safe(pool, format_strings(pool, "%s%s", prefix, job_short_command(jobs, id)));
    cell->needs_shorter_whole = true;
}

void table_holder(struct table *table, struct job_names *jobs, int64_t id)
{
    struct pool *pool = table->pool;
    const struct profile_process *holder = job_of(jobs, id);
    if (!holder) {
        table_text(table, "unknown")->tone = TONE_FAINT;
        table_skip(table, 2);
        return;
    }
    const char *prefix = "";
    if (holder->summed > 0)
        prefix = format_strings(pool, "%s × ", format_count(pool, holder->summed));
    else if (holder->rank != PROFILE_NULL)
        prefix = format_strings(pool, "%s: ", process_label(pool, holder, false));
    table_command(table, jobs, id, prefix);
    table_number(table, holder->pid);
    table_text(table, process_user(pool, holder));
}
