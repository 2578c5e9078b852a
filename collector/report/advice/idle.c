#include "report/advice/idle.h"

#include "record/activity.h"
#include "report/labels/activity.h"

enum {
    LEAST_REPEATS = 5, /* a rarer gap is start-up, compiling or a checkpoint */
    LEAST_REPEATS_AMONG_COPIES = 20,
    LEAST_SYNCS = 20,       /* fewer are no habit */
    LAUNCHES_TO_REFILL = 8, /* with no more between syncs, a queue never builds up */
    LAUNCH_NS = 4000,       /* about the least that a launch takes */
    STRAY_RATIO = 20,       /* short gaps to each longer one, for that to be a stray */
};

/* What the profile knows only for the whole job, as parts of the sum of its spans. */
struct job_shares {
    double warm_up;
    double allocating; /* over and over */
    double queueing;   /* for a GPU lock or for VRAM, over and over */
    double refilling;  /* the most that habitual syncs can cost in slow launches */
    double feeding;    /* see feeding_ns */
    bool never_refills;
};

/* One process's idle time, in nanoseconds. */
struct account {
    double of[STALLS];
    const struct profile_gap *costliest[STALLS];
    double one_off;
    double brief_host;     /* the host was away, but for no longer than a slow operator takes */
    double stray_host;     /* or rarely, and for no longer than a scheduler's time slice */
    double between_copies; /* the host sent copies too slowly: the rules on copies cover that */
};

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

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

static struct job_shares job_shares_of(const struct review *review)
{
    const struct profile_cuda *cuda = &review->profile->cuda;
    double span_ns = (double)cuda->activity->time.span_ns;
    int64_t syncs = syncs_of_all_kinds(cuda);
    int64_t launches = profile_sum(cuda->totals.launches, cuda->totals.graph_launches);
    struct job_shares shares = {
        .warm_up = (double)warm_up_ns(review) / span_ns,
        .feeding = feeding_ns(cuda) / span_ns,
        .queueing = queueing_ns(review->profile) / span_ns,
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

static void charge(struct account *account, enum stall stall, const struct profile_gap *gap,
                   double *sum, double ns)
{
    *sum += ns;
    if (!account->costliest[stall])
        account->costliest[stall] = gap;
}

static double *host_sum(struct account *account, const struct profile_gap *gap, int64_t short_gaps)
{
    int64_t each_ns = gap->idle_ns / gap->count;
    if (gap_ends_in_copy(gap) || each_ns >= 10 * MILLISECOND)
        return &account->of[STALL_HOST];
    if (each_ns < MILLISECOND)
        return &account->brief_host;
    return gap->count <= short_gaps / STRAY_RATIO ? &account->stray_host : &account->of[STALL_HOST];
}

static int64_t short_gaps_in(const struct list *gaps)
{
    int64_t count = 0;
    for (size_t i = 0; i < gaps->count; i++) {
        const struct profile_gap *gap = gaps->items[i];
        count = profile_sum(count, gap_has_cause(gap, CAUSE_HOST) ? 0 : gap->count);
    }
    return count;
}

/* A model's weights go up in many copies from one caller, with start-up's pauses among them. */
static bool is_repeated(const struct profile_gap *gap)
{
    bool is_among_copies = gap_ends_in_copy(gap) && gap->to.function &&
                           compare_texts(gap->from.function, gap->to.function) == 0;
    return gap->count >= (is_among_copies ? LEAST_REPEATS_AMONG_COPIES : LEAST_REPEATS);
}

static void add_gap(struct account *account, const struct profile_gap *gap, int64_t short_gaps)
{
    double ns = (double)gap->idle_ns;
    if (!is_repeated(gap)) {
        account->one_off += ns;
    } else if (gap_has_cause(gap, CAUSE_HOST)) {
        charge(account, STALL_HOST, gap, host_sum(account, gap, short_gaps), ns);
    } else {
        /* Anything longer was spent inside a call: in loading code, or waking up late. */
        double short_ns = (double)time_capped(gap->idle_ns, gap->count, GAP_LONG_NS);
        account->one_off += ns - short_ns;
        if (gap_has_cause(gap, CAUSE_SYNC))
            charge(account, STALL_SYNC, gap, &account->of[STALL_SYNC], short_ns);
        else if (gap_ends_in_copy(gap))
            account->between_copies += short_ns;
        else
            charge(account, STALL_LAUNCH, gap, &account->of[STALL_LAUNCH], short_ns);
    }
}

static struct account account_of(const struct profile_activity *activity,
                                 const struct job_shares *shares)
{
    struct account account = {0};
    double *of = account.of, span_ns = (double)activity->time.span_ns;
    int64_t short_gaps = short_gaps_in(&activity->gaps);
    for (size_t i = 0; i < activity->gaps.count; i++)
        add_gap(&account, activity->gaps.items[i], short_gaps);

    /* Events only lengthen a short kernel, so what they may have added was a wait for a launch. */
    of[STALL_LAUNCH] +=
        smaller((double)activity->time.disturbed_ns, (double)activity->time.busy_ns);
    if (of[STALL_LAUNCH] < shares->feeding * span_ns / 2)
        of[STALL_LAUNCH] = shares->feeding * span_ns / 2;

    if (account.brief_host + account.stray_host > 3 * (of[STALL_LAUNCH] + of[STALL_SYNC]))
        of[STALL_HOST] += account.brief_host + account.stray_host;
    else
        of[STALL_LAUNCH] += account.brief_host;

    double refill_ns = smaller(of[STALL_LAUNCH], shares->refilling * span_ns);
    of[STALL_LAUNCH] -= refill_ns;
    of[STALL_SYNC] += refill_ns + (shares->never_refills ? account.between_copies : 0);

    /* Which gaps hold the time that other advice covers is not known, so each cause is spared it.
     */
    double warm_up_ns = less(shares->warm_up * span_ns, account.one_off);
    account.one_off += warm_up_ns;
    of[STALL_HOST] = less(of[STALL_HOST], warm_up_ns + shares->queueing * span_ns);
    for (size_t i = 0; i < STALLS; i++)
        of[i] = smaller(less(of[i], shares->allocating * span_ns), span_ns);
    return account;
}

/* Leaving one-off gaps aside, the GPU must be idle for a fifth of the time, and much of it so. */
static bool suffers(const struct account *account, enum stall stall, double span_ns)
{
    double steady_ns = less(span_ns, account->one_off), stalled_ns = 0;
    for (size_t i = 0; i < STALLS; i++)
        stalled_ns += account->of[i];
    return account->of[stall] > 0 && stalled_ns >= steady_ns / 5 &&
           account->of[stall] >= stalled_ns / 4;
}

static int64_t whole_ns(double ns)
{
    return ns < 0x1p62 ? (int64_t)ns : INT64_MAX;
}

struct stalls stalls_find(const struct review *review)
{
    const struct profile *profile = review->profile;
    struct job_shares shares = job_shares_of(review);
    struct stalls stalls = {0};
    double worst_ns[STALLS] = {0};
    for (size_t p = 0; p < profile->job.processes.count; p++) {
        const struct profile_process *process = profile->job.processes.items[p];
        if (!activity_is_known(process->activity))
            continue;
        struct account account = account_of(process->activity, &shares);
        for (size_t i = 0; i < STALLS; i++) {
            struct stall_sum *sum = &stalls.of[i];
            if (!suffers(&account, i, (double)process->activity->time.span_ns))
                continue;
            sum->at_stake_ns = profile_sum(sum->at_stake_ns, whole_ns(account.of[i]));
            sum->processes = profile_sum(sum->processes, processes_in_row(process));
            if (account.of[i] > worst_ns[i]) {
                worst_ns[i] = account.of[i];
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
        if (!time_matters(sum->at_stake_ns, job_ns) &&
            !time_matters(whole_ns(worst_ns[i]), job_ns / ranks))
            sum->at_stake_ns = 0;
    }
    return stalls;
}
