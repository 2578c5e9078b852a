/* Warnings that a lock or its ledger did not do its job. */
#include "report/text/sections/sections.h"

/* NULL if all is well. */
static const char *exclusion_fault(struct pool *pool, const struct profile_lock *lock,
                                   const char *name)
{
    static const char fix[] = "Lock a separate file that is never replaced or removed.";
    const char *renames = format_counted(pool, lock->renamed_over, "time", "times");
    if (lock->held_at_once > 0)
        return format_strings(
            pool, "two processes held %s at once (%s, %s). %s %s", name,
            format_counted(pool, lock->held_at_once, "time", "times"),
            format_ns(pool, lock->held_at_once_ns),
            lock->renamed_over > 0
                ? format_strings(pool,
                                 "A file was renamed over it while it was locked (%s), so one "
                                 "locked the old file and one the new.",
                                 renames)
                : "It was removed or replaced while in use, so one locked the old file and one "
                  "the new.",
            fix);
    if (lock->renamed_over > 0)
        return format_strings(pool,
                              "a file was renamed over %s while it was locked (%s), so two "
                              "processes can hold the lock at once. %s",
                              name, renames, fix);
    return NULL;
}

static const char *ledger_fault(struct pool *pool, const struct profile_lock *lock,
                                const char *name)
{
    if (lock->failed_writes <= 0)
        return NULL;
    return format_strings(pool,
                          "%s of the ledger under %s failed, so it may not show who has reserved "
                          "what. Check its folder's free space and permissions.",
                          format_counted(pool, lock->failed_writes, "write", "writes"), name);
}

/* What happened comes before what might. */
static int gravest_first(const void *left, const void *right)
{
    const struct profile_lock *a = left, *b = right;
    return (b->held_at_once > 0) - (a->held_at_once > 0);
}

static void warn_of(struct document *document, const struct name_sums *names,
                    const char *(*fault_of)(struct pool *, const struct profile_lock *,
                                            const char *))
{
    enum { MOST_WHEN_BRIEF = 2 };
    struct pool *pool = document->pool;
    struct list locks = sorted_copy(pool, &document->profile->sharing.locks, gravest_first);
    int64_t faults = 0;
    for (size_t i = 0; i < locks.count; i++) {
        const struct profile_lock *lock = locks.items[i];
        const char *fault = fault_of(pool, lock, lock_label(names, lock->lock, lock->path));
        if (fault && (++faults <= MOST_WHEN_BRIEF || document->detail == DETAIL_FULL))
            document_alert(document, TONE_WARNING, "Warning", fault);
    }
    if (faults > MOST_WHEN_BRIEF && document->detail == DETAIL_BRIEF)
        document_alert(document, TONE_WARNING, "Warning",
                       format_strings(pool, "the full report has %s like that.",
                                      format_counted(pool, faults - MOST_WHEN_BRIEF, "more lock",
                                                     "more locks")));
}

void describe_lock_faults(struct document *document, const struct name_sums *names)
{
    warn_of(document, names, exclusion_fault);
    warn_of(document, names, ledger_fault);
}
