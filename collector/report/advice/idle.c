#include "report/advice/idle.h"

#include "base/numbers.h"
#include "record/activity.h"
#include "report/labels/activity.h"
#include "report/labels/gpus.h"

enum {
    LEAST_REPEATS = 5,      /* a rarer gap is start-up, compiling or a checkpoint */
    LEAST_SYNCS = 20,       /* fewer are no habit */
    LAUNCHES_TO_REFILL = 8, /* with no more between syncs, a queue never builds up */
    LAUNCH_NS = 4000,       /* about the least that a launch takes */
    STRAY_RATIO = 20,       /* short gaps to each longer one, for that to be a stray */
};

static double less(double a, double b)
{
    return a > b ? a - b : 0;
}

int64_t syncs_of_all_kinds(const struct profile_cuda *cuda)
{
    const struct profile_totals *totals = &cuda->totals;
    bool has_copies = totals->frees >= 0 && totals->implicit_syncs > totals->frees;
    return profile_sum(totals->syncs, has_copies ? totals->implicit_syncs - totals->frees : 0);
}

static double all_but_longest(const struct profile_duration *duration)
{
    return duration->count > 0 ? less((double)duration->total_ns, (double)duration->max_ns) : 0;
}

/* A process that asks for the GPU only once does so before its first submission. */
static double queueing_ns(const struct profile *profile)
{
    double ns = 0;
    if (profile->sharing.ops > processes_in_rows(&profile->job.processes))
        for (size_t i = 0; i < PHASE_COUNT; i++)
            ns += (double)profile->sharing.phases.of[i].duration.total_ns;
    return ns;
}

/* The part of a process's span in which others of the job keep its GPU busy, on average. */
static double neighbours_share(const struct profile *profile)
{
    double lives_ns = 0, gpus = 0;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (activity_is_known(process->activity) && process->wall_ns > 0)
            lives_ns += (double)process->wall_ns;
    }
    for (size_t i = 0; i < profile->cuda.devices.count; i++)
        gpus += gpu_first_user(profile, profile->cuda.devices.items[i]) != NULL;
    if (gpus == 0 || profile->wall_ns <= 0)
        return 0;
    double neighbours = less(lives_ns / (double)profile->wall_ns / gpus, 1);
    return neighbours * busy_share(&profile->cuda.activity->time);
}

/*
 * A kernel that is no longer than a launch cannot keep the GPU busy, even if events made it seem
 * to. This is the host's time in launching such kernels, less what other work could hide.
 */
static double feeding_ns(const struct profile_cuda *cuda)
{
    struct tiny_kernels tiny = tiny_kernels_of(cuda, LAUNCH_NS);
    return less((double)tiny_launching_ns(&tiny),
                less((double)cuda->totals.device_ns, (double)tiny.device_ns));
}

struct job_shares job_shares_of(const struct review *review)
{
    const struct profile_cuda *cuda = &review->profile->cuda;
    double span_ns = (double)cuda->activity->time.span_ns;
    int64_t syncs = syncs_of_all_kinds(cuda);
    int64_t launches = profile_sum(cuda->totals.launches, cuda->totals.graph_launches);
    struct job_shares shares = {
        .warm_up = (double)warm_up_ns(review) / span_ns,
        .feeding = feeding_ns(cuda) / span_ns,
        .queueing =
            greater_of(queueing_ns(review->profile) / span_ns, neighbours_share(review->profile)),
    };
    if (cuda->totals.frees >= LEAST_REPEATS)
        shares.allocating += (double)allocation_ns(cuda) / span_ns;
    if (cuda->pinned.frees >= LEAST_REPEATS)
        shares.allocating += (double)cuda->pinned.host_ns / span_ns;
    if (syncs >= LEAST_SYNCS) {
        /* Without its syncs, the host would have run ahead by as long as they blocked it. */
        double ns = all_but_longest(&cuda->syncs.host) + all_but_longest(&cuda->syncs.implicit);
        shares.never_refills = launches / LAUNCHES_TO_REFILL <= syncs;
        if (shares.never_refills)
            ns += (double)syncs * GAP_LONG_NS;
        shares.refilling = ns / span_ns;
    }
    return shares;
}

static void add_short_gap(struct idle_account *account, const struct profile_gap *gap)
{
    /* Anything longer was spent inside a call: in loading code, or waking up late. */
    double ns = (double)time_capped(gap->idle_ns, gap->count, GAP_LONG_NS);
    account->one_off += (double)gap->idle_ns - ns;
    account->short_gaps = profile_sum(account->short_gaps, gap->count);
    if (gap_has_cause(gap, CAUSE_SYNC))
        account->of[STALL_SYNC] += ns;
    else if (gap_ends_in_copy(gap))
        account->between_copies += ns;
    else
        account->of[STALL_LAUNCH] += ns;
}

static bool is_among_copies(const struct profile_gap *gap)
{
    return gap_ends_in_copy(gap) && gap->to.function &&
           compare_texts(gap->from.function, gap->to.function) == 0;
}

/*
 * A model's weights go up in many copies from one caller, with start-up's pauses among them. Such
 * gaps lie between steps only if each step reads a result back, and none ends in another way.
 */
static bool is_start_up(const struct profile_cuda *cuda, const struct list *gaps,
                        const struct profile_gap *gap)
{
    if (gap->count < LEAST_REPEATS)
        return true;
    if (!is_among_copies(gap))
        return false;
    for (size_t i = 0; i < gaps->count; i++) {
        const struct profile_gap *other = gaps->items[i];
        if (other->count >= gap->count / 2 && other->from.function && !is_among_copies(other) &&
            gap_ends_in_copy(other) && compare_texts(other->to.function, gap->to.function) == 0)
            return true;
    }
    return cuda->copies[COPY_D2H].count < gap->count;
}

/* `short_ns` is the idle time of the short gaps. A lesser time among those is no cause itself. */
static void add_long_gap(struct idle_account *account, const struct profile_cuda *cuda,
                         const struct profile_gap *gap, double short_ns)
{
    double ns = (double)gap->idle_ns, others_ns = less(ns, (double)gap->longest_ns);
    /* One pause may share its sites with the gaps that repeat. */
    if ((double)gap->longest_ns > STRAY_RATIO * others_ns / (double)gap->count) {
        account->one_off += ns - others_ns;
        ns = others_ns;
    }
    double each_ns = ns / (double)gap->count;
    bool is_data = gap_ends_in_copy(gap) && cuda->copies[COPY_H2D].count >= gap->count;
    /* A row with no site is the sum of many places, so it takes more to stand out. */
    if (!is_data && ns < (gap->to.function ? 2 : 4) * short_ns) {
        bool is_slow_operator = each_ns < MILLISECOND;
        bool is_time_slice =
            each_ns < 10 * MILLISECOND && gap->count <= account->short_gaps / STRAY_RATIO;
        account->of[STALL_LAUNCH] += is_slow_operator ? ns : 0;
        if (is_slow_operator || is_time_slice)
            return;
    }
    enum stall stall = is_data ? STALL_DATA : STALL_HOST;
    account->of[stall] += ns;
    if (!account->costliest[stall])
        account->costliest[stall] = gap;
}

/* Other advice covers this time. It is taken from every cause that could hold it. */
static void excuse(struct idle_account *account, const struct job_shares *shares, double span_ns)
{
    double warm_up_ns = less(shares->warm_up * span_ns, account->one_off);
    account->one_off += warm_up_ns;
    for (size_t i = 0; i < STALLS; i++) {
        double ns = shares->allocating * span_ns;
        if (i == STALL_DATA || i == STALL_HOST)
            ns += warm_up_ns + shares->queueing * span_ns;
        account->of[i] = less(account->of[i], ns);
    }
}

struct idle_account account_of(const struct profile_cuda *cuda,
                               const struct profile_activity *activity,
                               const struct job_shares *shares)
{
    struct idle_account account = {0};
    const struct list *gaps = &activity->gaps;
    double *of = account.of, span_ns = (double)activity->time.span_ns;
    for (size_t i = 0; i < gaps->count; i++)
        if (!gap_has_cause(gaps->items[i], CAUSE_HOST))
            add_short_gap(&account, gaps->items[i]);

    /* Events only lengthen a short kernel, so what they may have added was a wait for a launch. */
    double disturbed_ns =
        lesser_of((double)activity->time.disturbed_ns, (double)activity->time.busy_ns);
    double fed_ns = shares->feeding * span_ns / 2;
    of[STALL_LAUNCH] = greater_of(of[STALL_LAUNCH] + disturbed_ns, fed_ns);

    double short_ns = of[STALL_LAUNCH] + of[STALL_SYNC];
    for (size_t i = 0; i < gaps->count; i++) {
        const struct profile_gap *gap = gaps->items[i];
        if (!gap_has_cause(gap, CAUSE_HOST))
            continue;
        if (is_start_up(cuda, gaps, gap))
            account.one_off += (double)gap->idle_ns;
        else
            add_long_gap(&account, cuda, gap, short_ns);
    }

    double refill_ns = lesser_of(of[STALL_LAUNCH], shares->refilling * span_ns);
    of[STALL_LAUNCH] -= refill_ns;
    of[STALL_SYNC] += refill_ns + (shares->never_refills ? account.between_copies : 0);
    excuse(&account, shares, span_ns);

    double most_ns = greater_of((double)activity->time.idle_ns, greater_of(disturbed_ns, fed_ns));
    for (size_t i = 0; i < STALLS; i++)
        of[i] = lesser_of(of[i], most_ns);
    return account;
}

bool account_suffers(const struct idle_account *account, enum stall stall, double span_ns)
{
    double steady_ns = less(span_ns, account->one_off), stalled_ns = 0;
    for (size_t i = 0; i < STALLS; i++)
        stalled_ns += account->of[i];
    return account->of[stall] > 0 && stalled_ns >= steady_ns / 5 &&
           account->of[stall] >= stalled_ns / 4;
}
