/* Advice on how a GPU is shared. */
#include "report/advice/places.h"
#include "report/labels/labels.h"
#include "report/labels/waits.h"

static const char *label_of(struct pool *pool, const struct profile *profile,
                            const struct profile_lock *lock)
{
    struct name_sums names = lock_names(pool, profile);
    return lock_label(&names, lock->lock, lock->path);
}

/* A lock that each process takes once is meant to cover its whole job, and is no fault. */
static bool is_taken_again(const struct review *review, const struct profile_lock *lock)
{
    const struct list *spans = &review->profile->sharing.timeline;
    if (lock->holds.count > processes_in_rows(&review->profile->job.processes))
        return true;
    struct index holders = {0};
    for (size_t i = 0; i < spans->count; i++) {
        struct profile_lock_span *span = spans->items[i];
        if (!lock_span_is_hold(span) || compare_texts(span->path, lock->path) != 0)
            continue;
        if (index_find(&holders, (uint64_t)span->process, NULL, NULL))
            return true;
        index_add(review->pool, &holders, (uint64_t)span->process, span);
    }
    return false;
}

/* The larger of the two, not their sum: a hold with GPU work may contain a sleep as well. */
static int64_t needless_hold_ns(const struct profile_lock *lock)
{
    return lock->gpu_work_hold_ns > lock->sleep_ns ? lock->gpu_work_hold_ns : lock->sleep_ns;
}

/* Call sites do not say what they waited for. */
static const char *waiting_lines(const struct review *review)
{
    const struct list *locks = &review->profile->sharing.locks;
    size_t waited_for = memory_wait_ns(&review->profile->sharing) > 0;
    for (size_t i = 0; i < locks->count; i++)
        waited_for += ((const struct profile_lock *)locks->items[i])->wait_ns > 0;
    return waited_for > 1 ? "" : callers_sentence(review, "lock_wait");
}

void advise_lock_held(struct review *review)
{
    struct pool *pool = review->pool;
    const struct list *locks = &review->profile->sharing.locks;
    const struct profile_lock *worst = NULL;
    for (size_t i = 0; i < locks->count; i++) {
        const struct profile_lock *lock = locks->items[i];
        if (time_matters(needless_hold_ns(lock), review->all_ns) &&
            (!worst || needless_hold_ns(lock) > needless_hold_ns(worst)) &&
            is_taken_again(review, lock))
            worst = lock;
    }
    if (!worst)
        return;
    bool is_work = worst->gpu_work_hold_ns > worst->sleep_ns;
    const char *waited =
        worst->wait_ns > 0 ? format_strings(pool, " Waiting for it took %s.%s",
                                            format_ns(pool, worst->wait_ns), waiting_lines(review))
                           : "";
    const char *evidence =
        format_strings(pool, "%s guards a ledger, but %s of its %s holds %s %s.%s",
                       label_of(pool, review->profile, worst),
                       format_count(pool, is_work ? worst->gpu_work_holds : worst->sleep_holds),
                       format_count(pool, worst->holds.count),
                       is_work ? "covered GPU work, and took" : "slept for",
                       format_ns(pool, needless_hold_ns(worst)), waited);
    review_add(review,
               (struct advice_finding){
                   .rule = "lock_held",
                   .title = is_work ? "A ledger lock is held across GPU work"
                                    : "A ledger lock is held across a sleep",
                   .evidence = evidence,
                   .fix = is_work ? "Unlock as soon as the reservation is written: the ledger "
                                    "keeps the room, and others can then use the rest."
                                  : "Unlock before sleeping, and lock again for the next try: "
                                    "nobody can give room back while the lock is held.",
                   .at_stake_ns = needless_hold_ns(worst),
               });
}

static struct advice_finding overslept(const struct review *review, int64_t interval_ns)
{
    struct pool *pool = review->pool;
    const struct list *locks = &review->profile->sharing.locks;
    struct advice_finding finding = {0};
    for (size_t i = 0; i < locks->count; i++) {
        const struct profile_lock *lock = locks->items[i];
        if (lock->overslept_ns < lock->wait_ns / 2 || lock->overslept_ns <= finding.at_stake_ns)
            continue;
        finding.at_stake_ns = lock->overslept_ns;
        finding.evidence = format_strings(
            pool,
            "For %s of the %s spent waiting for %s it was already free, and the waiter slept on.",
            format_ns(pool, lock->overslept_ns), format_ns(pool, lock->wait_ns),
            label_of(pool, review->profile, lock));
    }
    if (finding.evidence && memory_wait_ns(&review->profile->sharing) == 0)
        finding.evidence = format_strings(pool, "%s A poll sleeps about %s.", finding.evidence,
                                          format_ns(pool, interval_ns));
    return finding;
}

/*
 * The fallback if no lock was seen to be free while a waiter slept. If each wait ended after a
 * single sleep, half of that sleep was wasted on average. Sleeps are not kept by what they were
 * for, so beside a wait for memory they say nothing about a lock.
 */
static struct advice_finding single_sleeps(const struct review *review,
                                           const struct profile_duration *polls)
{
    struct pool *pool = review->pool;
    const struct profile_sharing *sharing = &review->profile->sharing;
    int64_t waits = 0;
    for (size_t i = 0; i < sharing->locks.count; i++) {
        const struct profile_lock *lock = sharing->locks.items[i];
        if (lock->overslept_ns > 0)
            return (struct advice_finding){0};
        waits = profile_sum(waits, lock->waits);
    }
    if (sharing->unfinished_ops > 0 || polls->count > waits || memory_wait_ns(sharing) > 0)
        return (struct advice_finding){0};
    return (struct advice_finding){
        .evidence =
            format_strings(pool,
                           "Every wait (%s) ended after its first sleep, of about %s, so the "
                           "interval alone set its length.",
                           format_count(pool, polls->count), format_ns(pool, polls->p50_ns)),
        .at_stake_ns = polls->total_ns / 2,
    };
}

void advise_poll_interval(struct review *review)
{
    const struct profile_duration *polls =
        &review->profile->sharing.phases.of[PHASE_WAIT_POLL].duration;
    if (polls->count <= 0)
        return;
    struct advice_finding finding = overslept(review, polls->p50_ns);
    if (!finding.evidence)
        finding = single_sleeps(review, polls);
    if (!time_matters(finding.at_stake_ns, review->all_ns))
        return;
    finding.evidence =
        format_strings(review->pool, "%s%s", finding.evidence, waiting_lines(review));
    finding.rule = "poll_interval";
    finding.title = "The poll interval dominates the wait";
    finding.fix = "Block on the lock instead of polling, or start with a short sleep and double it "
                  "after each failed try.";
    review_add(review, finding);
}
