#include "command/survey/outsiders.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/numbers.h"
#include "command/machine/census.h"
#include "command/machine/host.h"
#include "command/os/clock.h"
#include "command/os/errand.h"
#include "command/records/commands.h"
#include "report/merge/parts.h"

#define CLOSING_PATIENCE_NS INT64_C(2000000000)

/* While it is out, all of this is the errand's. */
struct outsider_errand {
    struct census census;
    pthread_t thread;
    bool is_out;
    uint64_t asked_ns;
};

/* The caller sees only its start. */
struct outsider {
    struct survey_outsider shown;
    pid_t pid;
    uint64_t start_jiffies;
};

static void *take(void *census)
{
    census_take(census);
    return NULL;
}

static void *end(void *context)
{
    struct outsider_errand *errand = context;
    census_end(&errand->census);
    free(errand);
    return NULL;
}

static bool is_back(struct outsider_errand *errand, int64_t patience_ns)
{
    errand->is_out = errand->is_out && !errand_is_back(errand->thread, (uint64_t)patience_ns);
    return !errand->is_out;
}

/* An answer that came too late for its own survey is stale, so NVML is asked again. */
static const struct census *ask(struct outsider_watch *watch, int64_t patience_ns)
{
    if (!watch->errand)
        watch->errand = calloc(1, sizeof *watch->errand);
    struct outsider_errand *errand = watch->errand;
    if (!errand || !is_back(errand, 0))
        return NULL;
    /* Commands are masked here, where no path of another user's is looked for. */
    errand->census.keeps_full_commands = errand->census.is_for_usage = true;
    errand->asked_ns = monotonic_ns();
    errand->is_out = errand_start(&errand->thread, take, &errand->census);
    return errand->is_out && is_back(errand, patience_ns) ? &errand->census : NULL;
}

static void add(struct survey_state *state, const struct census_gpu *gpu,
                const struct census_user *user, const char *host)
{
    struct pool *pool = state->callers_pool;
    const struct record_stranger *who = user->who;
    /* One that is ending, or is in the middle of an exec, has no command. */
    if (who->start_jiffies && !*who->command)
        return;
    struct profile_process process = {
        .command = noted_command(pool, who->command, sizeof who->command), .host = host};
    struct outsider *outsider = pool_alloc(pool, sizeof *outsider);
    outsider->pid = who->pid;
    outsider->start_jiffies = who->start_jiffies;
    outsider->shown = (struct survey_outsider){
        .key =
            survey_process_key(proc_innermost_pid(who->pid), who->start_jiffies, proc_this_boot()),
        .uid = who->uid < 0 ? PROFILE_NULL : who->uid,
        .user = who->uid < 0 ? "unknown" : survey_owner(state, (uid_t)who->uid)->user,
        .program = command_job_name(pool, &process, false),
        .host = host,
        .gpu_uuid = pool_text(pool, gpu->uuid),
        .gpu_number = gpu->number,
        .bytes = (int64_t)user->bytes,
    };
    list_append(pool, &state->survey->outsiders, outsider);
}

void outsiders_ask(struct survey_state *state)
{
    static const char *const faults[CENSUS_VERDICT_COUNT] = {
        [CENSUS_FOREIGN_PIDS] = REASON_FOREIGN_PIDS,
        [CENSUS_REFUSED] = "NVML would not say",
        [CENSUS_NO_NVML] = "NVML could not be loaded",
    };
    struct survey *survey = state->survey;
    const struct census *census = ask(state->request->outsiders, state->request->patience_ns);
    nvml_note_indexes(census ? &census->gpus : &(struct list){0});
    survey->outsiders_fault = census ? faults[census->failure] : "NVML did not answer in time";
    struct utsname system = {0};
    uname(&system);
    const char *host = pool_text(state->callers_pool, system.nodename);
    for (size_t i = 0; census && i < census->gpus.count; i++) {
        const struct census_gpu *gpu = census->gpus.items[i];
        if (faults[gpu->verdict])
            survey->outsiders_fault = faults[gpu->verdict];
        for (size_t at = 0; at < gpu->strangers.count; at++)
            add(state, gpu, gpu->strangers.items[at], host);
    }
}

/*
 * One that has ended since NVML showed it is known by its start, as its pid in a container is not
 * NVML's. Where /proc hides it, the pid alone must do.
 */
static bool is_its_record(const struct outsider *outsider, const struct record_file *file,
                          uid_t owner)
{
    bool has_its_pid = proc_shares_our_pids(&file->identity) && file->header.pid == outsider->pid;
    if (!outsider->start_jiffies)
        return has_its_pid && file->header.end == RECORD_END_NONE;
    return file->identity.start_jiffies == outsider->start_jiffies &&
           (owner == 0 || owner == outsider->shown.uid) &&
           (has_its_pid || (!proc_shares_our_pids(&file->identity) && !pid_exists(outsider->pid)));
}

void outsiders_explain(struct survey_state *state, const struct record_file *file, uid_t owner,
                       pid_t pid)
{
    struct list *outsiders = &state->survey->outsiders;
    if (outsiders->count == 0 || !proc_is_local(&file->identity))
        return;
    /* The program that it has become has a record of its own, or none. */
    if (file->header.end == RECORD_END_EXEC &&
        ns_between(file->header.end_ns, state->request->outsiders->errand->asked_ns) >
            CENSUS_EXEC_NS)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < outsiders->count; i++) {
        struct outsider *outsider = outsiders->items[i];
        if (pid ? pid != outsider->pid : !is_its_record(outsider, file, owner))
            outsiders->items[kept++] = outsider;
    }
    outsiders->count = kept;
}

void outsider_watch_end(struct outsider_watch *watch)
{
    struct outsider_errand *errand = watch->errand;
    pthread_t closing;
    int64_t patience_ns = CLOSING_PATIENCE_NS;
    if (errand && !is_back(errand, 0))
        pthread_detach(errand->thread);
    else if (errand && errand_start(&closing, end, errand))
        errand_await(closing, &patience_ns);
    watch->errand = NULL;
}
