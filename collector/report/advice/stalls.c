/* Advice on why the GPU stands idle: it waits for data or the host, for launches, or after syncs.
 */
#include "report/advice/idle.h"
#include "report/advice/places.h"
#include "report/labels/activity.h"
#include "report/labels/python.h"

/* One kind of stall, over the processes that suffer from it. */
struct stall_sum {
    int64_t at_stake_ns; /* 0 if it is not worth advice */
    int64_t processes;
    const struct profile_process *worst;
    const struct profile_gap *gap; /* its costliest, for a stall in which the host is away */
    double gap_ns;
};

struct stalls {
    struct stall_sum of[STALLS];
};

static int64_t whole_ns(double ns)
{
    return ns < 0x1p62 ? (int64_t)ns : INT64_MAX;
}

/* Another rank is known to be late, so this one's waits on the host are for that rank. */
static bool waits_for_a_late_rank(const struct profile *profile,
                                  const struct profile_process *process)
{
    const struct profile_lateness *late = lateness_around(profile, process);
    return late && may_wait_for_ranks(process) && !lateness_includes(late, process);
}

static struct stalls stalls_find(const struct review *review)
{
    const struct profile *profile = review->profile;
    struct job_shares shares = job_shares_of(review);
    struct stalls stalls = {0};
    double worst_ns[STALLS] = {0}, all_ns[STALLS] = {0};
    for (size_t p = 0; p < profile->job.processes.count; p++) {
        const struct profile_process *process = profile->job.processes.items[p];
        if (!activity_is_known(process->activity))
            continue;
        struct idle_account account = account_of(review, process, &shares);
        if (waits_for_a_late_rank(profile, process))
            account.of[STALL_HOST] = 0;
        for (size_t i = 0; i < STALLS; i++) {
            struct stall_sum *sum = &stalls.of[i];
            if (!account_suffers(&account, i, (double)process->activity->time.span_ns))
                continue;
            sum->at_stake_ns = profile_sum(sum->at_stake_ns, whole_ns(account.of[i]));
            sum->processes = profile_sum(sum->processes, processes_in_row(process));
            all_ns[i] += account_weight(&account, i);
            if (account_weight(&account, i) > worst_ns[i]) {
                worst_ns[i] = account_weight(&account, i);
                sum->gap_ns = account.costliest_ns[i];
                sum->worst = process;
                sum->gap = account.costliest[i];
            }
        }
    }
    /* A long start-up is no reason for silence, but a job that hardly uses the GPU is. */
    int64_t span_ns = profile->cuda.activity->time.span_ns;
    int64_t job_ns = span_ns > review->gpu_ns / 5 ? span_ns : review->gpu_ns / 5;
    for (size_t i = 0; i < STALLS; i++) {
        struct stall_sum *sum = &stalls.of[i];
        /* One late rank holds up all the others. */
        bool is_rank = sum->worst && sum->worst->rank != PROFILE_NULL;
        int64_t ranks = is_rank ? processes_in_rows(&profile->job.processes) : 1;
        if (!time_matters(whole_ns(all_ns[i]), job_ns) &&
            !time_matters(whole_ns(worst_ns[i]), job_ns / ranks))
            sum->at_stake_ns = 0;
    }
    return stalls;
}

static const char *process_name(const struct review *review, const struct profile_process *process)
{
    return process_label(review->pool, process, job_host_count(review->pool, review->profile) > 1);
}

static int64_t measured_processes(const struct profile *profile)
{
    int64_t count = 0;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (activity_is_known(process->activity))
            count = profile_sum(count, processes_in_row(process));
    }
    return count;
}

/* " Only rank 3 of 8 processes is affected.", or "" in a job of one. */
static const char *who_suffers(const struct review *review, const struct stall_sum *stall)
{
    struct pool *pool = review->pool;
    int64_t all = measured_processes(review->profile);
    if (all < 2)
        return "";
    if (stall->processes == 1)
        return format_strings(pool, " Of %s processes, this affects only %s.",
                              format_count(pool, all), process_name(review, stall->worst));
    if (stall->processes == all)
        return format_strings(pool, " This affects all %s processes.", format_count(pool, all));
    return format_strings(pool, " This affects %s of %s processes.",
                          format_count(pool, stall->processes), format_count(pool, all));
}

/* "for 94 ms a step", or "12 times, for 2 s on average," if that is not in most steps. */
static const char *how_long(struct pool *pool, const struct stall_sum *stall)
{
    const struct profile_step *step = stall->worst->step;
    int64_t count = stall->gap->count, steps = step ? step->visits.count : 0;
    if (steps <= 0 || count < steps - steps / 4)
        return format_strings(pool, "%s times, for %s on average,", format_count(pool, count),
                              format_ns(pool, whole_ns(stall->gap_ns / (double)count)));
    /* The first step has no gap before it. */
    int64_t shares = count == steps - 1 ? count : steps;
    return format_strings(pool, "for %s a step",
                          format_ns(pool, whole_ns(stall->gap_ns / (double)shares)));
}

static const char *where_the_host_was(struct pool *pool, const struct profile_gap *gap)
{
    if (gap->during && gap->during->python)
        return format_strings(pool, "while the host was at %s.",
                              python_line_phrase(pool, gap->during->python));
    return format_strings(pool, "until the host came back with %s.%s", gap_next_label(pool, gap),
                          gap_ends_sentence(pool, gap));
}

static void advise_host(struct review *review, const struct stall_sum *stall, bool is_data)
{
    struct pool *pool = review->pool;
    const char *subject = stall->processes > 1 ? format_strings(pool, "For %s, it",
                                                                process_name(review, stall->worst))
                                               : "It";
    bool is_in_doubt =
        may_wait_for_ranks(stall->worst) && !lateness_around(review->profile, stall->worst);
    bool may_be_gloo = is_in_doubt && gap_ends_in_copy(stall->gap) && !stall->gap->to.python &&
                       !stall->gap->during;
    const char *evidence = format_strings(
        pool, "%s stood idle %s %s%s%s", subject, how_long(pool, stall),
        where_the_host_was(pool, stall->gap), who_suffers(review, stall),
        is_in_doubt ? " A wait for other ranks through gloo or MPI looks the same." : "");
    review_add(
        review,
        (struct advice_finding){
            .rule = is_data ? "waits_for_data" : "waits_for_host",
            .title = is_data ? "The GPU waits for data" : "The GPU waits for the host",
            .evidence = evidence,
            .fix = is_data ? "Give the loader more workers, or prepare batches ahead (num_workers "
                             "and prefetch_factor in PyTorch)."
                           : "Move what the host does there, such as loading data or logging, to "
                             "another thread, or queue the GPU's next work before it.",
            .pytorch_fix = is_data       ? "Give the loader more workers (num_workers), or prepare "
                                           "batches ahead (prefetch_factor)."
                           : may_be_gloo ? "If the process group uses gloo, which takes gradients "
                                           "through the host, use nccl."
                                         : NULL,
            .at_stake_ns = stall->at_stake_ns,
        });
}

/* If so, syncs between the steps are theirs too. If not, they may be another loop's. */
static bool steps_are_the_job(const struct review *review)
{
    const struct profile_totals *totals = &review->profile->cuda.totals;
    int64_t kernels = profile_sum(totals->launches, totals->replayed_launches);
    return review->step && region_kernels(review->step) >= kernels - kernels / 10;
}

static void advise_syncs(struct review *review, const struct stall_sum *stall)
{
    struct pool *pool = review->pool;
    const struct profile_cuda *cuda = &review->profile->cuda;
    int64_t syncs = habitual_syncs(review);
    int64_t launches = profile_sum(cuda->totals.launches, cuda->totals.graph_launches);
    /* Where there are only frees, or only copies between them, other rules say it better. */
    if (syncs <= 0 || launches <= syncs / 10)
        return;
    bool is_after_each = syncs_follow_each_launch(cuda);
    const char *habit = format_strings(pool, "The host waited for the GPU %s times in %s launches",
                                       format_count(pool, syncs), format_count(pool, launches));
    if (is_after_each)
        habit = format_strings(pool, "%s syncs came after a single launch",
                               format_count(pool, cuda->syncs.after_one_launch));
    else if (steps_are_the_job(review) && syncs / 2 >= review->step->calls)
        habit = format_strings(pool, "The host waited for the GPU %s times a step",
                               format_real(pool, (double)syncs / (double)review->step->calls, 0));
    const char *evidence = format_strings(
        pool, "%s. After each wait the GPU stands idle until the host has caught up.%s%s", habit,
        callers_sentence(review, "sync"), who_suffers(review, stall));
    add_sync_advice(review, is_after_each, evidence, stall->at_stake_ns);
}

static const struct profile_kernel *most_launched(const struct profile_cuda *cuda)
{
    const struct profile_kernel *most = NULL;
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        if (kernel->launches > (most ? most->launches : 0))
            most = kernel;
    }
    return most;
}

/* It quotes no kernel's time: beside events, a short one's is overstated. */
static void advise_launches(struct review *review, const struct stall_sum *stall)
{
    struct pool *pool = review->pool;
    const struct profile_cuda *cuda = &review->profile->cuda;
    const struct profile_kernel *most = most_launched(cuda);
    int64_t launches = profile_sum(cuda->totals.launches, cuda->totals.graph_launches);
    if (!most || cuda->totals.launches < launches / 2 || launches < 100)
        return;
    const char *evidence = format_strings(
        pool,
        "The GPU is launch-bound: it ran %s launches faster than the host sent them, and stood "
        "idle in between. The most frequent is %s.%s",
        format_count(pool, launches), most->label, who_suffers(review, stall));
    add_launch_advice(review, evidence, stall->at_stake_ns);
}

void advise_stalls(struct review *review)
{
    struct stalls stalls = stalls_find(review);
    if (stalls.of[STALL_DATA].at_stake_ns > 0)
        advise_host(review, &stalls.of[STALL_DATA], true);
    if (stalls.of[STALL_HOST].at_stake_ns > 0)
        advise_host(review, &stalls.of[STALL_HOST], false);
    if (stalls.of[STALL_SYNC].at_stake_ns > 0)
        advise_syncs(review, &stalls.of[STALL_SYNC]);
    if (stalls.of[STALL_LAUNCH].at_stake_ns > 0)
        advise_launches(review, &stalls.of[STALL_LAUNCH]);
}
