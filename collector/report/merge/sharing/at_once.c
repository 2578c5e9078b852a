#include "report/merge/sharing/at_once.h"

#include "report/merge/sharing/holds.h"
#include "report/merge/sharing/keepers.h"

/*
 * A program that removes its lock file safely also has holds that overlap: from the unlink to the
 * close, and from taking a removed file to noticing that. These are brief unless it is preempted.
 * So an overlap within HANDOVER_NS counts only if it is most of both holds, and no rare event.
 */
enum { LEAST_BRIEF_OVERLAPS = 3, HOLDS_PER_BRIEF_OVERLAP = 20 };

/* Stretches of time, which are added in the order of their starts. */
struct overlaps {
    int64_t count;
    int64_t total_ns;
    int64_t end_ns;
};

static void add_overlap(struct overlaps *overlaps, int64_t start_ns, int64_t end_ns)
{
    if (end_ns <= start_ns || end_ns <= overlaps->end_ns)
        return;
    overlaps->count += start_ns > overlaps->end_ns;
    start_ns = start_ns > overlaps->end_ns ? start_ns : overlaps->end_ns;
    overlaps->total_ns = profile_sum(overlaps->total_ns, end_ns - start_ns);
    overlaps->end_ns = end_ns;
}

struct held {
    const struct profile_lock_span *span;
    const struct profile_process *process;
};

static const char *host_of(const struct held *held)
{
    return held->process->boot_id ? held->process->boot_id : held->process->host;
}

static int by_path_and_host(const struct held *a, const struct held *b)
{
    int order = compare_texts(a->span->path, b->span->path);
    return order ? order : compare_texts(host_of(a), host_of(b));
}

static int by_start(const void *left, const void *right)
{
    const struct held *a = left, *b = right;
    int order = by_path_and_host(a, b);
    return order ? order : compare_numbers(a->span->start_ns, b->span->start_ns);
}

/* Whether containers have the path in common, which shows in a file that several of them locked. */
static bool crosses_containers(struct pool *scratch, const struct list *holds)
{
    struct index first_by_inode = {0};
    for (size_t i = 0; i < holds->count; i++) {
        struct held *held = holds->items[i];
        uint64_t inode = (uint64_t)held->span->inode;
        const struct held *first = index_find(&first_by_inode, inode, NULL, NULL);
        if (!first)
            index_add(scratch, &first_by_inode, inode, held);
        else if (first->span->device == held->span->device &&
                 first->process->pid_namespace != held->process->pid_namespace)
            return true;
    }
    return false;
}

/* `holds` are those of one path on one host, by start. */
static struct overlaps find_overlaps(struct pool *scratch, const struct list *holds,
                                     bool is_one_place)
{
    struct overlaps certain = {0}, all = {0};
    struct list open = {0};
    for (size_t i = 0; i < holds->count; i++) {
        const struct held *held = holds->items[i];
        const struct profile_lock_span *span = held->span;
        size_t kept = 0;
        for (size_t at = 0; at < open.count; at++) {
            const struct held *other = open.items[at];
            const struct profile_lock_span *earlier = other->span;
            int64_t ns = lock_span_end_ns(earlier) - span->start_ns;
            if (ns <= 0)
                continue;
            open.items[kept++] = open.items[at];
            if (earlier->inode == span->inode || earlier->device != span->device ||
                !spans_conflict(earlier, span) ||
                (!is_one_place && other->process->pid_namespace != held->process->pid_namespace))
                continue;
            ns = ns < span->duration_ns ? ns : span->duration_ns;
            if (ns > HANDOVER_NS)
                add_overlap(&certain, span->start_ns, span->start_ns + ns);
            if (ns > HANDOVER_NS || (ns >= SHORTEST_OVERLAP_NS && ns > span->duration_ns / 2 &&
                                     ns > earlier->duration_ns / 2))
                add_overlap(&all, span->start_ns, span->start_ns + ns);
        }
        open.count = kept;
        list_append(scratch, &open, holds->items[i]);
    }
    bool are_common = all.count >= LEAST_BRIEF_OVERLAPS &&
                      (size_t)all.count >= holds->count / HOLDS_PER_BRIEF_OVERLAP;
    return are_common ? all : certain;
}

static bool has_one_view(const struct profile_lock *lock)
{
    return lock->least_view > 0 && lock->least_view == lock->greatest_view;
}

/* A stranger's hold is left out: it is a guess from a few sightings. */
static struct list holds_that_matter(const struct profile *profile, struct pool *scratch)
{
    struct list holds = {0};
    for (size_t i = 0; i < profile->sharing.timeline.count; i++) {
        const struct profile_lock_span *span = profile->sharing.timeline.items[i];
        const struct profile_process *process = profile_process(profile, span->process);
        if (!lock_span_is_hold(span) || !process || !process->profiled || !span->path ||
            span->start_ns < 0 || span->duration_ns < 0 ||
            span->duration_ns > INT64_MAX - span->start_ns)
            continue;
        struct held *held = pool_alloc(scratch, sizeof *held);
        *held = (struct held){span, process};
        list_append(scratch, &holds, held);
    }
    list_sort(scratch, &holds, by_start);
    return holds;
}

/* Adds `sign` times what the timeline shows to each lock's `shed_at_once`. */
static void add_timeline(struct profile *profile, struct pool *scratch, int sign)
{
    struct list all = holds_that_matter(profile, scratch);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && by_path_and_host(all.items[first], all.items[end]) == 0)
            end++;
        struct list holds = {.items = all.items + first, .count = end - first};
        struct profile_lock *lock = lock_of_span(profile, ((struct held *)holds.items[0])->span);
        /* Otherwise the inodes may differ because each process has a folder of its own there. */
        if (!lock || !(has_one_view(lock) || lock->replaced > 0))
            continue;
        struct overlaps found = find_overlaps(
            scratch, &holds, has_one_view(lock) || crosses_containers(scratch, &holds));
        lock->shed_at_once = profile_sum(lock->shed_at_once, sign * found.count);
        lock->shed_at_once_ns = profile_sum(lock->shed_at_once_ns, sign * found.total_ns);
    }
}

void at_once_count(struct profile *profile, struct pool *scratch)
{
    add_timeline(profile, scratch, 1);
    for (size_t i = 0; i < profile->sharing.locks.count; i++) {
        struct profile_lock *lock = profile->sharing.locks.items[i];
        if (lock->shed_at_once > lock->held_at_once)
            lock->held_at_once = lock->shed_at_once;
        if (lock->shed_at_once_ns > lock->held_at_once_ns)
            lock->held_at_once_ns = lock->shed_at_once_ns;
        lock->shed_at_once = lock->shed_at_once_ns = 0;
    }
}

void at_once_before_shedding(struct profile *profile)
{
    keepers_join(profile, profile->pool);
    add_timeline(profile, profile->pool, 1);
}

void at_once_after_shedding(struct profile *profile)
{
    add_timeline(profile, profile->pool, -1);
    for (size_t i = 0; i < profile->sharing.locks.count; i++) {
        struct profile_lock *lock = profile->sharing.locks.items[i];
        if (lock->shed_at_once < 0 || lock->shed_at_once_ns < 0)
            lock->shed_at_once = lock->shed_at_once_ns = 0;
    }
}
