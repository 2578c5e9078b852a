#include "report/labels/jobs.h"

#include "report/labels/commands.h"
#include "report/labels/helpers.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"

struct job_names {
    struct pool *pool;
    const struct profile *profile;
    const struct profile_process **jobs; /* by id; NULL until the first name is asked for */
    struct command_set commands;
    bool has_many_hosts;
};

struct job_names *job_names(struct pool *pool, const struct profile *profile)
{
    struct job_names *names = pool_alloc(pool, sizeof *names);
    *names = (struct job_names){pool, profile, .commands = command_set(pool)};
    return names;
}

static void find_jobs(struct job_names *names)
{
    struct pool *pool = names->pool;
    const struct list *processes = &names->profile->job.processes;
    struct process_tree tree = process_tree(pool, names->profile);
    names->has_many_hosts = job_host_count(pool, names->profile) > 1;
    names->jobs = pool_array(pool, processes->count, sizeof *names->jobs);
    for (size_t i = 0; i < processes->count; i++) {
        const struct profile_process *process = names->jobs[i] = processes->items[i];
        if (process_is_helper(process)) {
            struct profile_process *job = pool_alloc(pool, sizeof *job);
            *job = *process;
            job->command = job_command(&tree, process);
            names->jobs[i] = job;
        }
        command_set_add(&names->commands, names->jobs[i]);
    }
}

const struct profile_process *job_of(struct job_names *names, int64_t id)
{
    if (!profile_process(names->profile, id))
        return NULL;
    if (!names->jobs)
        find_jobs(names);
    return names->jobs[id];
}

const char *job_label(struct job_names *names, int64_t id)
{
    const struct profile_process *job = job_of(names, id);
    return process_label(names->pool, job, names->has_many_hosts);
}

static void add_part(struct text *parts, const char *part)
{
    if (!part || !*part)
        return;
    text_add(parts, parts->length ? ", " : "");
    text_add(parts, part);
}

const char *job_title(struct job_names *names, int64_t id)
{
    const struct profile_process *job = job_of(names, id);
    struct text parts = {.pool = names->pool};
    if (job && (job->user || job->uid != PROFILE_NULL))
        add_part(&parts, process_user(names->pool, job));
    if (job && job->summed <= 0 && job->rank != PROFILE_NULL)
        add_part(&parts, process_program(job));
    if (job && job->summed <= 0)
        add_part(&parts, command_difference(&names->commands, job));
    const char *label = job_label(names, id);
    return parts.length ? format_strings(names->pool, "%s (%s)", label, text_string(&parts))
                        : label;
}

bool job_has_lookalikes(struct job_names *names, int64_t id)
{
    const struct profile_process *job = job_of(names, id);
    return job && *command_difference(&names->commands, job);
}

const char *job_short_command(struct job_names *names, int64_t id)
{
    const struct profile_process *job = job_of(names, id);
    return job ? command_in_short(&names->commands, job) : NULL;
}
