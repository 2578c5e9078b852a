#include "command/job/job.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "command/job/descendants.h"
#include "command/job/folding.h"
#include "command/job/hints.h"
#include "command/job/program.h"
#include "command/job/spawn.h"
#include "command/job/strays.h"
#include "command/job/watch.h"
#include "command/live/python/hung.h"
#include "command/live/python/pauses.h"
#include "command/live/sampler.h"
#include "command/load/gather.h"
#include "command/load/neighbours.h"
#include "command/os/clock.h"
#include "command/os/say.h"
#include "record/options.h"
#include "record/regions_sampling.h"
#include "report/labels/units.h"

#define LOOK_INTERVAL_NS UINT64_C(20000000)
/* While workers end in quick succession, their records must not pile up between two looks. */
#define BUSY_INTERVAL_NS UINT64_C(4000000)
/* A process that is stuck in the driver may outlast even SIGKILL. */
#define KILL_PATIENCE_NS UINT64_C(5000000000)

/*
 * A look polls the job's records. Looks use at most 1/LOOK_SHARE of a
 * core, however large the job. Where records are folded, each process that
 * ends adds WORKER_NS to that: about what it cost the job to start it.
 */
enum { LOOK_SHARE = 50, WORKER_NS = 1000000, MAX_CREDIT_NS = 20000000, BUSY_FROM_WORKERS = 2 };

struct job {
    struct pool *pool;
    const struct job_request *request;
    struct job_result *result;
    struct setup setup;
    struct signals signals;
    struct watch watch;
    struct folding folding;
    struct descendants descendants;
    struct strays strays;
    struct pause_sampler pauses;
    uint64_t random;
    uint64_t start_ns;
    uint64_t progress_ns; /* when a GPU call was last seen */
    uint64_t looked_ns;   /* when one was last looked for; folding may have taken long since */
    uint64_t stall_ns;    /* 0 for none */
    uint64_t next_look_ns;
    uint64_t credit_ns; /* what is left of the WORKER_NS of each process that ended */
    struct unfollowed_program unfollowed;
};

static void reap(struct job *job)
{
    descendants_reap(&job->descendants, &job->watch, &job->signals.witness);
    if (job->descendants.program || !job->signals.witness)
        return;
    /* The program has ended. Stop the signal witness, so that any child left is a job's orphan. */
    signals_stop_witness(&job->signals);
    descendants_reap(&job->descendants, &job->watch, &job->signals.witness);
}

/* How long to wait after a look that took `used_ns` of CPU time. */
static uint64_t rest_ns(struct job *job, uint64_t used_ns)
{
    size_t ended = job->folding.is_on ? job->watch.ended : 0;
    uint64_t credit_ns = job->credit_ns + ended * WORKER_NS;
    uint64_t paid_ns = used_ns < credit_ns ? used_ns : credit_ns;
    job->credit_ns = credit_ns - paid_ns < MAX_CREDIT_NS ? credit_ns - paid_ns : MAX_CREDIT_NS;
    uint64_t share_ns = (used_ns - paid_ns) * LOOK_SHARE;
    uint64_t least_ns = ended >= BUSY_FROM_WORKERS ? BUSY_INTERVAL_NS : LOOK_INTERVAL_NS;
    return share_ns > least_ns ? share_ns : least_ns;
}

static void look(struct job *job)
{
    uint64_t calls = job->watch.gpu_calls, before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    reap(job);
    watch_look(&job->watch);
    uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    job->looked_ns = monotonic_ns();
    if (job->watch.gpu_calls != calls)
        job->progress_ns = job->looked_ns;
    uint64_t rest = rest_ns(job, used_ns);
    sample_pauses(&job->pauses, &job->watch.running);
    job->next_look_ns =
        job->looked_ns + (job->pauses.is_wanted ? sampling_jitter_ns(rest, &job->random) : rest);
    folding_step(&job->folding, &job->watch);
    strays_search(&job->strays, &job->watch, &job->descendants);
}

static void pass_on(struct job *job, struct signal_event event)
{
    if (event.asks_to_stop)
        job->result->interrupted_by = event.number;
    /* Time spent suspended is no stall. */
    if (event.number == SIGCONT)
        job->progress_ns = monotonic_ns();
    if (job->descendants.program &&
        !(event.reached_group && getpgid(job->descendants.program) == getpgrp()))
        kill(job->descendants.program, event.number);
    else if (!job->descendants.program && event.asks_to_stop && !event.reached_group)
        descendants_signal(&job->descendants, event.number);
}

/* Waits for the next signal or look, and deals with it. Returns whether it looked. */
static bool step(struct job *job)
{
    uint64_t now_ns = monotonic_ns();
    struct signal_event event =
        signals_wait(&job->signals, job->next_look_ns > now_ns ? job->next_look_ns - now_ns : 0);
    if (event.number == SIGCHLD)
        reap(job);
    else if (event.number)
        pass_on(job, event);
    if (monotonic_ns() < job->next_look_ns)
        return false;
    look(job);
    return true;
}

static bool can_see_progress(const struct job *job)
{
    const char *enable = getenv(option_specs[OPTION_ENABLE].variable);
    return !job->watch.is_blind && !job->unfollowed.may_use_gpu && job->strays.rows.count == 0 &&
           !(enable && option_switch(enable) == 0) &&
           (job->watch.all.count > 0 || job->folding.fold.whole.profile ||
            !launcher_is_remote(job->pool, job->request->command));
}

static const char *why_stuck(struct job *job)
{
    uint64_t now_ns = monotonic_ns(), timeout_ns = (uint64_t)job->request->timeout_ns;
    if (timeout_ns && now_ns - job->start_ns >= timeout_ns)
        return "timeout";
    if (!job->stall_ns || job->looked_ns < job->progress_ns + job->stall_ns ||
        signals_were_suspended())
        return NULL;
    if (can_see_progress(job))
        return "stall";
    say("--stall is off from now on: the progress of some processes cannot be seen from here");
    job->stall_ns = 0;
    return NULL;
}

/* This and follow_orphans return why the job must be ended ("timeout" or "stall"), or NULL. */
static const char *follow_program(struct job *job)
{
    const char *stuck = NULL;
    while (job->descendants.program && !stuck)
        if (step(job) && job->descendants.program)
            stuck = why_stuck(job);
    return stuck;
}

/* After a success, workers that are busy on the GPU are waited for; idle ones only briefly. */
static const char *follow_orphans(struct job *job)
{
    const uint64_t linger_ns = (uint64_t)job->request->linger_ns;
    uint64_t busy_ns = job->descendants.program_end_ns;
    bool has_told = job->request->quiet;
    for (look(job); job->descendants.is_alive && monotonic_ns() - busy_ns < linger_ns;) {
        uint64_t calls = job->watch.gpu_calls;
        bool has_looked = step(job);
        if (!job->descendants.is_alive)
            look(job);
        bool is_busy = job->watch.gpu_calls != calls || job->watch.waiting;
        if (!is_busy || job->result->exit_code != 0 || job->result->interrupted_by)
            continue;
        const char *stuck = has_looked && job->descendants.is_alive ? why_stuck(job) : NULL;
        if (stuck)
            return stuck;
        busy_ns = monotonic_ns();
        job->result->wall_ns = (int64_t)(busy_ns - job->start_ns);
        if (!has_told && busy_ns - job->descendants.program_end_ns > linger_ns) {
            say("the program has ended; waiting for processes that it left at work on the GPU");
            has_told = true;
        }
    }
    look(job);
    return NULL;
}

static void end_by_force(struct job *job)
{
    uint64_t kill_ns = monotonic_ns() + (uint64_t)job->request->grace_ns;
    descendants_signal(&job->descendants, SIGTERM);
    descendants_signal(&job->descendants, SIGCONT);
    while (job->descendants.is_alive && monotonic_ns() < kill_ns + KILL_PATIENCE_NS) {
        if (monotonic_ns() >= kill_ns)
            descendants_signal(&job->descendants, SIGKILL);
        step(job);
    }
    if (job->descendants.is_alive)
        say("some of the job's processes have not ended, even after SIGKILL");
    look(job);
}

static struct profile *snapshot(struct job *job, const char *stopped)
{
    struct list files = watch_files(&job->watch, job->pool);
    struct gathering gathering = {.profile = folding_finish(&job->folding, job->pool, &files)};
    if (!job->setup.dir)
        profile_miss(gathering.profile, "jobs with no folder for their record files", 1, true);
    if (job->unfollowed.row)
        profile_miss(gathering.profile, job->unfollowed.row, 1, job->unfollowed.may_use_gpu);
    strays_report(&job->strays, gathering.profile);
    if (job->watch.unmarked) {
        say("new record files in %s have no run id, and are left out; if they are this job's, pass "
            "GPUPROF_RUN_ID on to its processes",
            job->setup.dir);
        profile_miss(gathering.profile, "record files with no run id, left out",
                     job->watch.unmarked, false);
    }
    if (job->watch.removed) {
        say("record files were removed from %s while the job ran, so the report is incomplete; "
            "give --dir a folder that nothing cleans",
            job->setup.dir);
        profile_miss(gathering.profile, "record files that were removed while the job ran",
                     job->watch.removed, true);
    }
    if (stopped)
        profile_miss(gathering.profile, "jobs that were ended before their time", 1, true);
    gathering.profile->job.stopped = stopped;
    gathering.profile->job.is_whole = !job->setup.is_one_rank;
    gathering.profile->wall_ns = job->result->wall_ns;
    if (neighbours_are_wanted(gathering.profile)) {
        struct list others = watch_other_files(&job->watch, job->pool);
        neighbours_add(gathering.profile, &others);
    }
    gather_finish(&gathering);
    return gathering.profile;
}

static void stop_stuck_job(struct job *job, const char *why)
{
    const struct job_request *request = job->request;
    job->result->wall_ns = (int64_t)(monotonic_ns() - job->start_ns);
    if (*why == 't')
        say("time-out after %s; ending the job", format_ns(job->pool, request->timeout_ns));
    else
        say("stall: no GPU work for %s; ending the job", format_ns(job->pool, request->stall_ns));
    /* Folding may have emptied the list since the last look. */
    watch_look(&job->watch);
    take_python_stacks(&job->watch.running);
    job->result->profile = snapshot(job, why);
    if (request->on_stuck)
        request->on_stuck(job->result->profile, request->context);
    end_by_force(job);
    job->result->exit_code = JOB_EXIT_STOPPED;
}

static unsigned sample_hz(void)
{
    const struct option_spec *spec = &option_specs[OPTION_SAMPLE_HZ];
    const char *text = getenv(spec->variable);
    struct option_value value;
    return text && option_parse(spec, text, &value) ? value.number : 0;
}

static void follow(struct job *job)
{
    const struct setup *setup = &job->setup;
    signals_start_witness(&job->signals);
    index_add(job->pool, &job->descendants.bystanders, (uint64_t)job->signals.witness,
              &job->signals);
    /*
     * Each live record takes two descriptors. The program has started, so it
     * keeps the old limit.
     */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct sampler *sampler = setup->dir ? sampler_start(setup->spool ? setup->spool : setup->dir,
                                                         setup->run_id, sample_hz())
                                         : NULL;

    const char *stuck = follow_program(job);
    if (!stuck) {
        int status = job->descendants.program_status;
        job->result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        job->result->exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        job->result->wall_ns = (int64_t)(job->descendants.program_end_ns - job->start_ns);
        stuck = follow_orphans(job);
    }
    sampler_stop(sampler);
    if (stuck) {
        stop_stuck_job(job, stuck);
    } else {
        if (job->result->exit_code == 0 && !job->result->interrupted_by) {
            watch_dismiss(&job->watch);
            folding_dismiss(&job->folding);
        }
        if (job->descendants.is_alive && !job->request->quiet)
            say("the program left processes running; what they do from now on is not counted "
                "(--linger waits longer)");
        job->result->profile = snapshot(job, NULL);
    }
    setrlimit(RLIMIT_NOFILE, &files);
}

bool job_run(struct pool *pool, const struct job_request *request, struct job_result *result)
{
    *result = (struct job_result){.exit_code = JOB_EXIT_CANNOT_RUN};
    struct job job = {.pool = pool, .request = request, .result = result};
    if (!setup_make(pool, request->dir ? request->dir : request->shared_dir, &job.setup))
        return false;
    struct list hints = launcher_hints(pool, request->command, &job.setup);
    for (size_t i = 0; i < hints.count && !request->quiet; i++)
        say("%s", (const char *)hints.items[i]);

    job.unfollowed = program_unfollowed(pool, request->command[0]);
    watch_start(&job.watch, &job.setup);
    folding_start(&job.folding, &job.setup);
    signals_start(&job.signals);
    descendants_start(&job.descendants, pool);
    strays_start(&job.strays, pool);
    job.stall_ns = (uint64_t)request->stall_ns;
    job.start_ns = job.progress_ns = monotonic_ns();
    const struct setup *exported = job.unfollowed.fails_with_library ? NULL : &job.setup;
    job.descendants.program =
        spawn_program(pool, request, exported, &job.signals, &result->exit_code);
    bool has_started = job.descendants.program != 0;
    if (has_started)
        follow(&job);
    descendants_end();
    result->usage = job.descendants.usage;
    folding_end(&job.folding);
    watch_end(&job.watch);
    setup_remove(&job.setup);
    int late_signal = signals_end(&job.signals);
    result->interrupted_by = result->interrupted_by ? result->interrupted_by : late_signal;
    return has_started;
}
