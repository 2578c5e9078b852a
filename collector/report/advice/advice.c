#include "report/advice/advice.h"

#include "base/numbers.h"
#include "report/advice/rules.h"
#include "report/labels/activity.h"
#include "report/labels/frameworks.h"

bool time_matters(int64_t at_stake_ns, int64_t whole_ns)
{
    return at_stake_ns >= 10 * MILLISECOND && at_stake_ns >= whole_ns / 20;
}

int64_t time_capped(int64_t total_ns, int64_t count, int64_t each_ns)
{
    if (count <= 0)
        return 0;
    return total_ns / count < each_ns ? total_ns : count * each_ns;
}

void review_add(struct review *review, struct advice_finding finding)
{
    struct pool *pool = review->pool;
    struct profile_advice *advice = shape_new(pool, &advice_shape);
    advice->rule = finding.rule;
    advice->title = finding.title;
    advice->evidence = finding.evidence;
    advice->fix = review->is_pytorch && finding.pytorch_fix ? finding.pytorch_fix : finding.fix;
    if (finding.at_stake_ns > 0)
        advice->at_stake_ns = finding.at_stake_ns;
    if (finding.at_stake_bytes > 0)
        advice->at_stake_bytes = finding.at_stake_bytes;
    advice->text = format_strings(pool, "%s (%s). %s Fix: %s", finding.title,
                                  advice_stake(pool, advice), finding.evidence, advice->fix);
    list_append(pool, &review->profile->advice, advice);
}

static struct review review_start(struct profile *profile)
{
    struct review review = {.pool = profile->pool, .profile = profile};
    const struct profile_totals *totals = &profile->cuda.totals;
    review.step = step_region(&profile->annotations.regions,
                              profile_sum(totals->launches, totals->replayed_launches));
    review.is_pytorch = profile_is_pytorch(profile);
    const struct profile_window *window = profile->annotations.window;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (!process->profiled)
            continue;
        review.all_ns = profile_sum(review.all_ns, process->wall_ns);
        int64_t count = processes_in_row(process);
        bool is_cut = window && window->open_ns > 0 && window->open_ns < process->wall_ns / count;
        if (process->launches > 0 || process->copies > 0 || process->peak_bytes > 0)
            review.gpu_ns =
                profile_sum(review.gpu_ns, is_cut ? window->open_ns * count : process->wall_ns);
    }
    if (review.all_ns <= 0)
        review.all_ns = profile->wall_ns;
    if (review.gpu_ns <= 0)
        review.gpu_ns = review.all_ns;
    return review;
}

/* Running out of memory ends the job, so advice on memory comes before advice on time. */
static int by_stake(const void *a, const void *b)
{
    const struct profile_advice *left = a, *right = b;
    int order = larger_first(left->at_stake_bytes, right->at_stake_bytes);
    return order ? order : larger_first(left->at_stake_ns, right->at_stake_ns);
}

void advise(struct profile *profile)
{
    profile->advice = (struct list){0};
    struct review review = review_start(profile);
    if (activity_is_known(profile->cuda.activity)) {
        advise_stalls(&review);
    } else {
        advise_sync_after_launch(&review);
        advise_launch_bound(&review);
    }
    advise_pageable_copies(&review);
    advise_small_copies(&review);
    advise_warm_up(&review);
    advise_allocation_in_loop(&review);
    advise_memory_growth(&review);
    advise_memory_wait(&review);
    advise_lock_held(&review);
    advise_poll_interval(&review);
    list_sort(profile->pool, &profile->advice, by_stake);
}
