#include "report/advice/idle.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "record/activity.h"
#include "report/advice/places.h"
#include "report/labels/activity.h"
#include "report/labels/gpus.h"

enum {
    LEAST_REPEATS = 5,      /* a rarer gap is start-up, compiling or a checkpoint */
    LEAST_SYNCS = 20,       /* fewer are no habit */
    LAUNCHES_TO_REFILL = 8, /* with no more between syncs, a queue never builds up */
    LAUNCH_NS = 4000,       /* about the least that a launch takes */
    SYNCS_IN_A_STEP = 8,    /* more than a loss, a gradient scaler and a batch's copies need */
    LEAST_ALIKE = 3,
    STRAY_RATIO = 20, /* short gaps to each longer one, for that to be a stray */
};

static double less(double a, double b)
{
    return a > b ? a - b : 0;
}

int64_t habitual_syncs(const struct review *review)
{
    const struct profile_totals *totals = &review->profile->cuda.totals;
    bool has_copies = totals->frees >= 0 && totals->implicit_syncs > totals->frees;
    int64_t all =
        profile_sum(totals->syncs, has_copies ? totals->implicit_syncs - totals->frees : 0);
    int64_t loading = sites_that_load(review, "sync").count;
    return all > loading && loading >= 0 ? all - loading : 0;
}

bool may_wait_for_ranks(const struct profile_process *process)
{
    return process->world_size > 1 && process->activity->time.collective_ns == 0;
}

/* With no region to count them: the launch count that most kernels share; 0 if few share any. */
static int64_t steps_by_kernels(const struct review *review)
{
    struct index counts = {0};
    const struct list *kernels = &review->profile->cuda.kernels;
    int64_t steps = 0, most = LEAST_ALIKE;
    for (size_t i = 0; i < kernels->count; i++) {
        int64_t launches = ((const struct profile_kernel *)kernels->items[i])->launches;
        if (launches < LEAST_REPEATS)
            continue;
        uint64_t key = hash_number(0, (uint64_t)launches);
        int64_t *alike = index_find(&counts, key, NULL, NULL);
        if (!alike)
            index_add(review->pool, &counts, key, alike = pool_alloc(review->pool, sizeof *alike));
        if (++*alike > most || (*alike == most && launches > steps)) {
            most = *alike;
            steps = launches;
        }
    }
    return steps;
}

static bool syncs_all_through(const struct review *review, int64_t syncs, int64_t launches)
{
    int64_t steps = review->step ? review->step->calls : steps_by_kernels(review);
    if (steps > 0)
        return syncs / SYNCS_IN_A_STEP >= steps;
    return review->profile->cuda.syncs.after_one_launch > syncs / 2 ||
           launches / (2 * LAUNCHES_TO_REFILL) <= syncs;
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
    int64_t syncs = habitual_syncs(review);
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
        shares.syncs_all_through = syncs_all_through(review, syncs, launches);
        if (shares.never_refills || shares.syncs_all_through)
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
static bool is_start_up(const struct review *review, const struct list *gaps,
                        const struct profile_gap *gap)
{
    bool is_on_one_line = is_same_line(gap->from.python, gap->to.python);
    if (gap->count < LEAST_REPEATS ||
        (is_on_one_line && line_loads_weights(review, gap->to.python)))
        return true;
    if (!is_among_copies(gap) || (gap->from.python && gap->to.python && !is_on_one_line))
        return false;
    for (size_t i = 0; i < gaps->count; i++) {
        const struct profile_gap *other = gaps->items[i];
        if (other->count >= gap->count / 2 && other->from.function && !is_among_copies(other) &&
            gap_ends_in_copy(other) && compare_texts(other->to.function, gap->to.function) == 0)
            return true;
    }
    return review->profile->cuda.copies[COPY_D2H].count < gap->count;
}

/*
 * Whether the gaps lie among the operators of one call into PyTorch, such as backward(). The host
 * was not seen at a line meanwhile, and they begin where they end, or are too many to lie between
 * two parts of a step, or are the sum of many places.
 */
static bool is_inside_pytorch(const struct review *review, const struct profile_gap *gap)
{
    if (!review->is_pytorch || gap->during)
        return false;
    if (!gap->to.function && !gap->to.python)
        return true;
    return !gap_ends_in_copy(gap) &&
           (is_same_line(gap->from.python, gap->to.python) ||
            (!gap->from.python && review->step && gap->count / 2 > review->step->calls));
}

/*
 * A loader's wait comes before a step's first launch. A later one that ends in an upload may be
 * gloo's, which adds gradients up on the host.
 */
static bool is_wait_for_data(const struct review *review, const struct profile_process *process,
                             const struct profile_gap *gap, double each_ns)
{
    if (may_wait_for_ranks(process) && process->step && process->step->lead_ns >= 0 &&
        (double)process->step->lead_ns < each_ns / 2)
        return false;
    return gap_ends_in_copy(gap) && review->profile->cuda.copies[COPY_H2D].count >= gap->count;
}

/* `short_ns` is the idle time of the short gaps. A lesser time among those is no cause itself. */
static void add_long_gap(struct idle_account *account, const struct review *review,
                         const struct profile_process *process, const struct profile_gap *gap,
                         double short_ns)
{
    double ns = (double)gap->idle_ns, others_ns = less(ns, (double)gap->longest_ns);
    /* One pause may share its sites with the gaps that repeat. */
    if ((double)gap->longest_ns > STRAY_RATIO * others_ns / (double)gap->count) {
        account->one_off += ns - others_ns;
        ns = others_ns;
    }
    double each_ns = ns / (double)gap->count;
    if (each_ns < 10 * MILLISECOND && is_inside_pytorch(review, gap)) {
        account->of[STALL_LAUNCH] += ns;
        return;
    }
    bool is_data = is_wait_for_data(review, process, gap, each_ns);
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
    if (!account->costliest[stall] || ns > account->costliest_ns[stall]) {
        account->costliest[stall] = gap;
        account->costliest_ns[stall] = ns;
    }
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

struct idle_account account_of(const struct review *review, const struct profile_process *process,
                               const struct job_shares *shares)
{
    struct idle_account account = {0};
    const struct profile_activity *activity = process->activity;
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
        if (is_start_up(review, gaps, gap))
            account.one_off += (double)gap->idle_ns;
        else
            add_long_gap(&account, review, process, gap, short_ns);
    }

    double refill_ns = lesser_of(of[STALL_LAUNCH], shares->refilling * span_ns);
    of[STALL_LAUNCH] -= refill_ns;
    of[STALL_SYNC] += refill_ns + (shares->never_refills ? account.between_copies : 0);
    excuse(&account, shares, span_ns);

    double most_ns = greater_of((double)activity->time.idle_ns, greater_of(disturbed_ns, fed_ns));
    for (size_t i = 0; i < STALLS; i++)
        of[i] = lesser_of(of[i], most_ns);
    if (shares->syncs_all_through) {
        account.behind_syncs = of[STALL_LAUNCH];
        of[STALL_LAUNCH] = 0;
    }
    return account;
}

bool account_suffers(const struct idle_account *account, enum stall stall, double span_ns)
{
    double steady_ns = less(span_ns, account->one_off), stalled_ns = 0;
    for (size_t i = 0; i < STALLS; i++)
        stalled_ns += account_weight(account, i);
    return account->of[stall] > 0 && stalled_ns >= steady_ns / 5 &&
           account_weight(account, stall) >= stalled_ns / 4;
}
