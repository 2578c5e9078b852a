#include "report/merge/sharing/locks.h"

#include "base/path.h"
#include "report/merge/sharing/keepers.h"

enum { MAX_OTHER_LOCKS = 32 };

/* The name of the row that sums the "other locks" which get no row of their own. */
#define SHARING_MORE_LOCKS "(more)"

struct profile_lock *sharing_lock(struct sharing_merge *merge, uint32_t path)
{
    struct profile_lock *lock = index_find(&merge->locks, path, NULL, NULL);
    if (lock)
        return lock;
    const char *name = record_name(merge->record, path);
    struct profile_lock blank;
    shape_init(&lock_shape, &blank);
    blank.path = name ? name : "(unnamed)";
    blank.lock = path_base_name(blank.path);
    blank.known_by = "name";
    lock = shape_add(merge->profile->pool, &merge->profile->sharing.locks, &lock_shape, &blank);
    index_add(merge->record->pool, &merge->locks, path, lock);
    return lock;
}

static void note_view(struct profile_lock *lock, const struct record *record)
{
    const struct record_file_view *view = record_first(record, RECORD_FILE_VIEW, sizeof *view);
    int64_t id = view ? profile_number(view->id) : 0;
    if (lock->least_view == PROFILE_NULL || id < lock->least_view)
        lock->least_view = id;
    if (id > lock->greatest_view)
        lock->greatest_view = id;
}

static void merge_lock(struct sharing_merge *merge, const struct record_lock *entry)
{
    struct profile_lock *lock = sharing_lock(merge, entry->path);
    if (entry->class != LOCK_CLASS_NAME)
        lock->known_by = entry->class == LOCK_CLASS_QUERY ? "query" : "variable";
    note_view(lock, merge->record);
    add_to(&lock->attempts, entry->attempts);
    add_to(&lock->replaced, entry->replaced);
    add_to(&lock->waits, entry->waits);
    add_to(&lock->wait_ns, entry->wait_ns);
    add_to(&lock->renamed_over, entry->renamed_over);
    add_to(&lock->failed_writes, entry->failed_writes);
    add_to(&lock->ledger_holds, entry->ledger_holds);
    add_to(&lock->gpu_work_holds, entry->gpu_work_holds);
    add_to(&lock->gpu_work_hold_ns, entry->gpu_work_hold_ns);
    add_to(&lock->sleep_holds, entry->sleep_holds);
    add_to(&lock->sleep_ns, entry->sleep_ns);
    duration_add_record(merge->profile->pool, &lock->holds, &entry->holds);
}

static void merge_other_locks(struct profile *profile, const struct record *record)
{
    struct list entries =
        record_entries(record, RECORD_OTHER_LOCK, sizeof(struct record_other_lock));
    for (size_t i = 0; i < entries.count; i++) {
        const struct record_other_lock *entry = entries.items[i];
        const char *path = record_name(record, entry->path);
        path = path ? path : SHARING_MORE_LOCKS;
        /* Negative if the counters were reset, and earlier attempts then moved to a GPU lock. */
        struct profile_other_lock lock = {path_base_name(path),
                                          path,
                                          entry->class == LOCK_CLASS_NOISE,
                                          (int64_t)entry->attempts,
                                          (int64_t)entry->total_ns,
                                          profile_number(entry->polled_ns)};
        if (lock.attempts > 0 && lock.total_ns >= 0)
            shape_add(profile->pool, &profile->sharing.other_locks, &other_lock_shape, &lock);
    }
}

static void merge_hold(struct sharing_merge *merge, const struct record_hold *hold)
{
    if (hold->state == HOLD_FREE || hold->state == HOLD_HANDED_ON)
        return;
    struct record_span span = {SPAN_HOLD, hold->tid, hold->start_ns,
                               (uint64_t)merge->process->last_ns, .claim = hold->claim};
    struct profile_lock_span *added = sharing_add_span(merge, &span);
    added->unfinished = process_is_unfinished(merge->process) || hold->state == HOLD_KEPT;
    if (hold->state == HOLD_KEPT) {
        sharing_count_phase(merge, PHASE_LOCK_REL, 0, true);
        profile_miss(merge->profile, "holds that outlasted an exec, timed only with GPUPROF_DIR", 1,
                     false);
    } else if (hold->state == HOLD_HELD) {
        added->has_no_end = end_is_unseen(merge->record, merge->process);
        if (added->has_no_end)
            profile_miss(merge->profile,
                         "holds whose end nobody saw, taken to last until the next holder's", 1,
                         false);
        else
            duration_add(merge->profile->pool, &sharing_lock(merge, hold->claim.path)->holds,
                         added->duration_ns);
        if (!added->unfinished || process_ended_by(merge->process, END_SIGNAL))
            sharing_count_phase(merge, PHASE_LOCK_REL, 0, false);
    }
}

void sharing_merge_locks(struct sharing_merge *merge)
{
    struct list locks = record_entries(merge->record, RECORD_LOCK, sizeof(struct record_lock));
    for (size_t i = 0; i < locks.count; i++)
        merge_lock(merge, locks.items[i]);
    merge_other_locks(merge->profile, merge->record);
    /* Holds are copied, since a running process changes them. */
    struct list holds = record_entries(merge->record, RECORD_HOLD, sizeof(struct record_hold));
    for (size_t i = 0; i < holds.count; i++) {
        struct record_hold hold = *(const struct record_hold *)holds.items[i];
        merge_hold(merge, &hold);
    }
    keepers_merge(merge);
}

static int most_awaited_first(const void *left, const void *right)
{
    const struct profile_lock *a = left, *b = right;
    int order = compare_numbers(b->wait_ns, a->wait_ns);
    return order ? order : compare_numbers(b->attempts, a->attempts);
}

static int slowest_first(const void *left, const void *right)
{
    const struct profile_other_lock *a = left, *b = right;
    int order = sharing_same_text(a->path, SHARING_MORE_LOCKS) -
                sharing_same_text(b->path, SHARING_MORE_LOCKS);
    return order ? order
                 : compare_numbers(profile_sum(b->total_ns, b->polled_ns),
                                   profile_sum(a->total_ns, a->polled_ns));
}

static void finish_other_locks(struct profile *profile, struct pool *scratch)
{
    struct list *locks = &profile->sharing.other_locks;
    list_sort(scratch, locks, slowest_first);
    if (locks->count <= MAX_OTHER_LOCKS + 1)
        return;
    struct profile_other_lock more = {SHARING_MORE_LOCKS, SHARING_MORE_LOCKS, .noise = true};
    for (size_t i = MAX_OTHER_LOCKS; i < locks->count; i++) {
        const struct profile_other_lock *lock = locks->items[i];
        more.attempts = profile_sum(more.attempts, lock->attempts);
        more.total_ns = profile_sum(more.total_ns, lock->total_ns);
        more.polled_ns = profile_sum(more.polled_ns, lock->polled_ns);
    }
    sharing_shorten(locks, MAX_OTHER_LOCKS);
    shape_add(profile->pool, locks, &other_lock_shape, &more);
}

/* Drops the rows of lock files that were opened but never locked, and sorts the rest. */
static void finish_locks(struct list *locks, struct pool *scratch)
{
    size_t kept = 0;
    for (size_t i = 0; i < locks->count; i++) {
        struct profile_lock *lock = locks->items[i];
        if (lock->attempts || lock->waits || lock->holds.count)
            locks->items[kept++] = lock;
    }
    sharing_shorten(locks, kept);
    list_sort(scratch, locks, most_awaited_first);
}

void sharing_finish_locks(struct profile *profile, struct pool *scratch)
{
    finish_locks(&profile->sharing.locks, scratch);
    finish_other_locks(profile, scratch);
}
