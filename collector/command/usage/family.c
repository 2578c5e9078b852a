#include "command/usage/family.h"

#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "command/usage/lock_names.h"

enum { MOST_GENERATIONS = 16, MOST_WORKERS = 256, MOST_WORKERS_KEPT = 8 };

static uint64_t pid_key(const struct profile_process *beside, int64_t pid)
{
    const char *machine = beside->boot_id ? beside->boot_id : beside->host;
    return hash_number(hash_number(hash_text(0, machine ? machine : ""), (uint64_t)pid),
                       (uint64_t)beside->pid_namespace);
}

/* The latest program of that pid that began before `child`, if it lived on or became the child. */
static struct usage_party *elder(const struct index *by_pid, const struct usage_party *child,
                                 int64_t pid)
{
    const struct profile_process *young = &child->process;
    const struct list *namesakes = index_find(by_pid, pid_key(young, pid), NULL, NULL);
    for (size_t i = namesakes ? namesakes->count : 0; i-- > 0;) {
        struct usage_party *party = namesakes->items[i];
        const struct profile_process *old = &party->process;
        if (old->start_ns >= young->start_ns)
            continue;
        if (pid == young->pid)
            return old->start_jiffies == young->start_jiffies ? party : NULL;
        return young->start_ns <= old->last_ns || !party->record.has_ended || party->end_is_unseen
                   ? party
                   : NULL;
    }
    return NULL;
}

static struct usage_party *parent_of(const struct index *by_pid, const struct usage_party *child)
{
    struct usage_party *parent = elder(by_pid, child, child->process.pid);
    parent = parent ? parent : elder(by_pid, child, child->process.parent_pid);
    for (size_t i = 0; !parent && i < RECORD_MOST_ANCESTORS && child->ancestors.pids[i] > 0; i++)
        parent = elder(by_pid, child, child->ancestors.pids[i]);
    return parent;
}

static int by_start(const void *left, const void *right)
{
    const struct usage_party *a = left, *b = right;
    return compare_numbers(a->process.start_ns, b->process.start_ns);
}

/* Another user's record must not give its name to a process's waits and holds. */
static void join_ancestors(struct pool *pool, struct usage_party *worker)
{
    struct usage_party *above = worker->parent;
    for (unsigned up = 0; above && up < MOST_GENERATIONS; up++, above = above->parent)
        if (above->record.uid == worker->record.uid && above->workers.count < MOST_WORKERS)
            list_append(pool, &above->workers, worker);
}

static void keep_relatives(struct usage_party *living)
{
    struct usage_party *above = living->parent;
    for (unsigned up = 0; above && up < MOST_GENERATIONS; up++, above = above->parent)
        if (above->locks.count && above->record.uid == living->record.uid)
            above->record.has_ended = false;
    if (!living->is_helper || living->gpus.count)
        return;
    for (size_t i = 0; i < living->workers.count && i < MOST_WORKERS_KEPT; i++)
        ((struct usage_party *)living->workers.items[i])->record.has_ended = false;
}

void family_link(struct pool *pool, const struct list *parties)
{
    struct list sorted = {0}, living = {0};
    struct index by_pid = {0};
    for (size_t i = 0; i < parties->count; i++)
        list_append(pool, &sorted, parties->items[i]);
    list_sort(pool, &sorted, by_start);
    for (size_t i = 0; i < sorted.count; i++) {
        struct usage_party *party = sorted.items[i];
        party->parent = parent_of(&by_pid, party);
        if (party->gpus.count)
            join_ancestors(pool, party);
        if (!party->record.has_ended)
            list_append(pool, &living, party);
        uint64_t key = pid_key(&party->process, party->process.pid);
        struct list *namesakes = index_find(&by_pid, key, NULL, NULL);
        if (!namesakes) {
            namesakes = pool_alloc(pool, sizeof *namesakes);
            index_add(pool, &by_pid, key, namesakes);
        }
        list_append(pool, namesakes, party);
    }
    for (size_t i = 0; i < living.count; i++)
        keep_relatives(living.items[i]);
}

static bool descends_from(const struct usage_party *party, const struct usage_party *ancestor)
{
    for (unsigned up = 0; party && up <= MOST_GENERATIONS; up++, party = party->parent)
        if (party == ancestor)
            return true;
    return false;
}

static bool are_same_name(const char *a, const char *b)
{
    return a && b && *a && strcmp(a, b) == 0;
}

bool family_is_one_job(const struct usage_party *a, const struct usage_party *b)
{
    if (a->record.uid != b->record.uid)
        return false;
    if (descends_from(a, b) || descends_from(b, a) ||
        are_same_name(a->process.launcher_job, b->process.launcher_job))
        return true;
    /* Workers of one parent are a job. Commands of one shell are not. */
    return a->process.parent_pid == b->process.parent_pid && !a->is_helper && !b->is_helper &&
           are_same_name(a->record.program, b->record.program) &&
           ((a->is_worker && b->is_worker) ||
            (a->parent && a->parent == b->parent &&
             are_same_name(a->parent->record.program, a->record.program)));
}

static void add_gpus(struct pool *pool, struct list *gpus, const struct usage_party *party,
                     const char *path)
{
    for (size_t i = 0; i < party->gpus.count; i++) {
        struct party_gpu *gpu = party->gpus.items[i];
        size_t at = 0;
        while (at < gpus->count &&
               compare_texts(((const struct party_gpu *)gpus->items[at])->uuid, gpu->uuid) != 0)
            at++;
        if (at == gpus->count && (!path || lock_may_be_for(path, gpu->uuid, gpu->number)))
            list_append(pool, gpus, gpu);
    }
}

struct purpose family_purpose(struct pool *pool, const struct usage_party *party, int64_t epoch_ns,
                              const char *path)
{
    /* A script's `flock 9` waits for what the script runs next. */
    if (party->is_helper && !party->gpus.count && !party->workers.count && party->parent &&
        party->parent->record.uid == party->record.uid)
        party = party->parent;
    struct purpose purpose = {party->record.program, {0}};
    const struct list *workers = &party->workers;
    add_gpus(pool, &purpose.gpus, party, path);
    if (party->gpus.count || !workers->count)
        return purpose;
    size_t at = 0;
    while (at + 1 < workers->count &&
           ((const struct usage_party *)workers->items[at])->record.last_epoch_ns < epoch_ns)
        at++;
    const struct usage_party *first = workers->items[at];
    purpose.program = party->is_helper ? first->record.program : party->record.program;
    for (; at < workers->count; at++) {
        const struct usage_party *worker = workers->items[at];
        if (worker->process.start_ns > first->process.last_ns)
            break;
        add_gpus(pool, &purpose.gpus, worker, path);
    }
    return purpose;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

static const char *lines_of(struct pool *pool, struct list *names)
{
    struct text lines = {.pool = pool};
    list_sort(pool, names, by_text);
    for (size_t i = 0; i < names->count; i++) {
        if (i && strcmp(names->items[i - 1], names->items[i]) == 0)
            continue;
        text_add(&lines, i ? "\n" : "");
        text_add(&lines, names->items[i]);
    }
    return names->count ? text_string(&lines) : NULL;
}

static void add_holds(struct pool *pool, struct list *holds, const struct party_lock *lock,
                      int64_t from_ns, int64_t until_ns)
{
    for (size_t i = stretches_first_after(&lock->holds, from_ns);
         i < lock->holds.count && overlap_ns(lock->holds.items[i], from_ns, until_ns); i++) {
        const struct usage_stretch *hold = lock->holds.items[i];
        stretches_add(pool, holds, hold->start_epoch_ns, hold->end_epoch_ns, 0);
    }
}

struct cover family_cover(struct pool *pool, const struct usage_party *party,
                          const struct party_gpu *gpu)
{
    struct cover cover = {0};
    struct list names = {0};
    int64_t from_ns = party->process.start_epoch_ns;
    int64_t until_ns = profile_sum(party->record.last_epoch_ns, 1);
    const struct usage_party *taker = party;
    for (unsigned up = 0; taker && up <= MOST_GENERATIONS; up++, taker = taker->parent) {
        for (size_t i = 0; i < taker->locks.count; i++) {
            const struct party_lock *lock = taker->locks.items[i];
            bool has_held = stretches_overlap_ns(&lock->holds, from_ns, until_ns) > 0;
            if (taker != party && !has_held && !lock->guards_ledger)
                continue;
            if (!lock_may_be_for(lock->path, gpu->uuid, gpu->number)) {
                cover.has_foreign = true;
                continue;
            }
            list_append(pool, &names, lock_name(pool, lock->path));
            cover.has_ledger |= lock->guards_ledger;
            if (taker != party)
                add_holds(pool, &cover.holds, lock, from_ns, until_ns);
        }
    }
    stretches_join(pool, &cover.holds);
    cover.locks = lines_of(pool, &names);
    return cover;
}
