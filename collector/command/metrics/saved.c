#include "command/metrics/saved.h"

#include <string.h>

#include "base/hash.h"
#include "command/metrics/exposition.h"
#include "command/metrics/lives.h"
#include "command/metrics/sharing.h"
#include "command/metrics/subjects.h"
#include "command/metrics/waits.h"
#include "command/metrics/work.h"
#include "command/os/clock.h"
#include "report/labels/labels.h"

/* The one row of `missed` that is no loss: a process that runs has been counted so far. */
#define STILL_RUNNING "processes that were still running"

struct saved {
    struct cast cast;
    struct job_names *jobs;
    struct metric_party *everybody;
};

static struct metric_party *new_party(struct pool *pool, struct metric_groups *groups,
                                      const struct profile_process *job)
{
    struct metric_party *party = pool_alloc(pool, sizeof *party);
    const char *program = process_program(job);
    /* One user may have another uid on each host. */
    const char *user = process_user(pool, job);
    bool is_living = job && process_ended_by(job, END_RUNNING);
    *party = (struct metric_party){.owner = {program ? program : METRICS_UNKNOWN, user,
                                             .uid = (int64_t)(hash_text(0, user) >> 1)},
                                   .groups = groups,
                                   .is_living = is_living,
                                   .is_final = !is_living};
    return party;
}

static struct saved cast_profile(struct counting *counting, struct metric_groups *groups,
                                 const struct profile *profile)
{
    struct pool *pool = counting->pool;
    size_t count = profile->job.processes.count;
    struct saved saved = {
        {counting, profile, pool_array(pool, count, sizeof(struct metric_party *))},
        .jobs = job_names(pool, profile)};
    for (size_t id = 0; id < count; id++) {
        const struct profile_process *job = job_of(saved.jobs, (int64_t)id);
        if (job->profiled && job->id == (int64_t)id)
            saved.cast.parties[id] = new_party(pool, groups, job);
        party_join(pool, &saved.everybody, saved.cast.parties[id]);
    }
    if (!saved.everybody)
        saved.everybody = new_party(pool, groups, NULL);
    return saved;
}

/* Advice is about a job, which is known by what used the GPU. */
static struct metric_party *advised_party(const struct saved *saved)
{
    struct metric_party *workers = NULL;
    for (size_t id = 0; id < saved->cast.profile->job.processes.count; id++)
        if (profile_process(saved->cast.profile, (int64_t)id)->launches > 0)
            party_join(saved->cast.counting->pool, &workers, saved->cast.parties[id]);
    return workers ? workers : saved->everybody;
}

void saved_enter_advice(struct counting *counting, struct metric_groups *groups,
                        const struct profile *profile)
{
    struct saved saved = cast_profile(counting, groups, profile);
    count_advice(counting, advised_party(&saved), profile);
}

static void count_processes(const struct saved *saved)
{
    const struct profile *profile = saved->cast.profile;
    bool is_simulated = profile_is_simulated(profile);
    for (size_t id = 0; id < profile->job.processes.count; id++) {
        const struct profile_process *process = profile->job.processes.items[id];
        bool is_summed = process->summed > 0 && process->start_ns >= 0 && process->last_ns >= 0;
        if (saved->cast.parties[id])
            lives_add(&saved->cast, process,
                      is_summed ? process->last_ns - process->start_ns : process->wall_ns,
                      is_simulated);
    }
    /* The job's own time includes its launcher's, and what came before its first use of a GPU. */
    if (strcmp(saved->everybody->owner.program, METRICS_SEVERAL) != 0)
        party_enter(saved->everybody, GROUP_PROGRAM, NULL, NULL)[PROGRAM_WALL] = profile->wall_ns;
    for (size_t i = 0; i < profile->missed.count; i++) {
        const struct profile_missed *missed = profile->missed.items[i];
        if (missed->incomplete && !(missed->what && strstr(missed->what, STILL_RUNNING)))
            count_lack(saved->everybody);
    }
}

void saved_write(struct text *out, const struct profile *profile)
{
    struct pool *pool = out->pool;
    struct counting counting = {pool, .now_epoch_ns = (int64_t)clock_ns(CLOCK_REALTIME)};
    struct metric_groups groups = {.pool = pool};
    struct saved saved = cast_profile(&counting, &groups, profile);
    struct gpu_names gpus = gpu_names(pool, profile);
    count_processes(&saved);
    struct metric_party *workers = count_work(&saved.cast, &profile->timeline.history);
    count_kernels(&counting, workers ? workers : saved.everybody, profile);
    count_regions(&counting, saved.everybody, profile);
    count_advice(&counting, advised_party(&saved), profile);
    count_profile_sharing(&saved.cast, saved.everybody);
    count_waits(&saved.cast, saved.jobs, &gpus);
    lives_count(&counting);

    int64_t now_s = counting.now_epoch_ns / SECOND_NS;
    struct exposition exposition = {.pool = pool};
    metric_groups_settle(&groups, now_s);
    for (size_t i = 0; i < groups.all.count; i++)
        exposition_add(&exposition, groups.all.items[i], false);
    exposition_write(&exposition, now_s, out);
}
