#include "command/cli/top/alerts.h"

#include <math.h>

#include "command/cli/top/look.h"
#include "command/cli/top/words.h"
#include "command/os/printf.h"
#include "report/labels/units.h"
#include "report/text/document.h"

const char *top_summary(struct pool *pool, const struct top_scene *scene)
{
    int64_t running = 0, bytes = 0;
    double rate = 0;
    for (size_t i = 0; i < scene->living.count; i++) {
        const struct top_process *process = scene->living.items[i];
        if (!process->is_chosen)
            continue;
        running++;
        rate += isnan(process->launches.at[0]) ? 0 : process->launches.at[0];
        bytes = profile_sum(bytes, process->row->live_bytes);
    }
    return format_strings(pool, "%s running, %s ended; %s launches/s; %s reserved",
                          format_count(pool, running), format_count(pool, scene->ended_count),
                          rate_in_short(pool, rate), format_bytes(pool, bytes));
}

static void alert(struct pool *pool, struct list *alerts, enum tone tone, const char *text)
{
    struct note *note = pool_alloc(pool, sizeof *note);
    *note = (struct note){tone, .text = text};
    list_append(pool, alerts, note);
}

/* The kernels' table has the others, and the times. */
static const char *slowdown(struct pool *pool, const struct top_scene *scene, size_t columns)
{
    enum { LEAST_LABEL = 12 };
    const struct top_kernel *kernel = scene->kernels.items[0];
    double before = 0, now = 0;
    for (size_t i = 0; i < kernel->processes.count; i++) {
        const struct top_process *process = kernel->processes.items[i];
        before += process->earlier_launches;
        now += process->launches.at[0];
    }
    size_t others = 0;
    while (others + 1 < scene->kernels.count &&
           ((const struct top_kernel *)scene->kernels.items[others + 1])->slow_since_s)
        others++;
    const char *rest = format_strings(
        pool, " is %s slower for %s in %s%s%s", kernel_factor(pool, kernel),
        time_in_short(pool, fmax(scene->now_s - kernel->slow_since_s, 1)),
        display_safe(pool, kernel_users(pool, scene, kernel)),
        isnan(before) ? ""
                      : format_strings(pool, "; launch/s %s → %s", rate_in_short(pool, before),
                                       rate_in_short(pool, now)),
        others ? pool_printf(pool, "; %zu more", others) : "");
    size_t width = display_width(rest),
           room = columns > width + LEAST_LABEL ? columns - width : LEAST_LABEL;
    return format_strings(
        pool, "%s%s", display_cut(pool, display_safe(pool, kernel->label), room, CUT_END), rest);
}

static const char *failure(struct pool *pool, const struct top_scene *scene)
{
    const struct top_process *latest = NULL;
    int64_t count = 0;
    for (size_t i = 0; i < scene->ended.count; i++) {
        const struct top_process *process = scene->ended.items[i];
        if (process->is_chosen && top_has_failed(process) &&
            scene->now_s - process->end_s < FRESH_S) {
            latest = latest ? latest : process;
            count = profile_sum(count, processes_in_row(process->row));
        }
    }
    if (!latest)
        return NULL;
    const struct profile_process *row = latest->row;
    return format_strings(
        pool, "%s %s ago: %s%s, %s %s %s",
        count > 1 ? format_strings(pool, "%s%s failed, the last", format_count(pool, count),
                                   scene->ended.count >= MOST_ENDED ? "+" : "")
                  : "failed",
        time_in_short(pool, scene->now_s - latest->end_s), process_ending(pool, row),
        latest->ran_out_of_memory ? " (out of memory)" : "",
        row->summed > 0 ? "workers of" : format_number(pool, row->pid), user_in_short(pool, row),
        command_from_program(pool, row));
}

/* A process of the world that is on the screen; else NULL. */
static const struct profile_process *member_of(const struct top_scene *scene,
                                               const struct profile_world *world)
{
    for (size_t i = 0; i < scene->living.count; i++) {
        const struct top_process *process = scene->living.items[i];
        if (process->is_chosen && process->row->rank >= 0 &&
            compare_texts(process->row->launcher_job, world->launcher_job) == 0)
            return process->row;
    }
    return NULL;
}

struct list top_alerts(struct pool *pool, const struct top_scene *scene, size_t columns)
{
    struct list alerts = {0};
    if (scene->kernels.count && ((const struct top_kernel *)scene->kernels.items[0])->slow_since_s)
        alert(pool, &alerts, TONE_BAD, slowdown(pool, scene, columns));
    const char *failed = failure(pool, scene);
    if (failed)
        alert(pool, &alerts, TONE_BAD, failed);
    for (size_t i = 0; i < scene->profile->job.worlds.count; i++) {
        const struct profile_world *world = scene->profile->job.worlds.items[i];
        const struct profile_process *member = member_of(scene, world);
        if (!member)
            continue;
        const char *job =
            format_strings(pool, "(%s, %s)", process_program(member), user_in_short(pool, member));
        if (world->odd_label)
            alert(pool, &alerts, TONE_WARNING,
                  format_strings(pool, "odd one out: %s %s", world->odd_label, job));
        if (world->missing_label)
            alert(pool, &alerts, TONE_WARNING,
                  format_strings(pool, "no record yet: %s %s", world->missing_label, job));
    }
    return alerts;
}

static void add_clause(struct text *line, const char *clause)
{
    text_add(line, line->length ? "; " : "");
    text_add(line, clause);
}

const char *top_limits(struct pool *pool, const struct top_scene *scene)
{
    struct text line = {.pool = pool};
    if (scene->nvml_fault)
        add_clause(&line, format_strings(pool, "%s, so only records count", scene->nvml_fault));
    if (scene->private_count)
        add_clause(&line, format_counted(pool, (int64_t)scene->private_count,
                                         "record is private to another user",
                                         "records are private to other users"));
    if (scene->faulty_count)
        add_clause(&line, format_strings(pool, "%s skipped: %s",
                                         format_counted(pool, (int64_t)scene->faulty_count,
                                                        "record file", "record files"),
                                         scene->fault));
    return line.length ? text_string(&line) : NULL;
}
