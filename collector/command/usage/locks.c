#include "command/usage/locks.h"

#include <string.h>

#include "base/numbers.h"
#include "command/usage/calendar.h"
#include "command/usage/lock_names.h"
#include "command/usage/stretches.h"
#include "report/labels/units.h"
#include "report/profile/processes.h"

/* A lock is in force from so long before its first use until so long after its last. */
#define REACH_NS DAY_NS

enum { MOST_LOCKS = 256 };

static struct usage_lock *find_lock(const struct usage_gpu *gpu, const char *name, size_t length)
{
    for (size_t i = 0; i < gpu->locks.count; i++) {
        struct usage_lock *lock = gpu->locks.items[i];
        if (strncmp(lock->name, name, length) == 0 && !lock->name[length])
            return lock;
    }
    return NULL;
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

void usage_locks_note(struct pool *pool, struct usage_gpu *gpu, const struct usage_account *account,
                      int64_t first_epoch_ns, int64_t last_epoch_ns)
{
    for (const char *line = account->lock; line; line = next_line(line)) {
        size_t length = strcspn(line, "\n");
        struct usage_lock *lock = find_lock(gpu, line, length);
        if (!lock && gpu->locks.count == MOST_LOCKS)
            continue;
        if (!lock) {
            lock = pool_alloc(pool, sizeof *lock);
            *lock = (struct usage_lock){pool_text_bytes(pool, line, length), INT64_MAX,
                                        .takers = {.pool = pool}};
            list_append(pool, &gpu->locks, lock);
        }
        lock->first_epoch_ns = lower(lock->first_epoch_ns, first_epoch_ns);
        lock->last_epoch_ns = higher(lock->last_epoch_ns, last_epoch_ns);
        const char *user = format_strings(pool, "%s", account->user);
        const char *program = format_strings(pool, "%s/%s", user, account->program);
        lock->users += name_sums_add(&lock->takers, user, 1)->sum == 1;
        lock->programs += name_sums_add(&lock->takers, program, 1)->sum == 1;
    }
}

static int compare_takers(const struct usage_lock *a, const struct usage_lock *b)
{
    int order = compare_numbers(a->users, b->users);
    return order ? order : compare_numbers(a->programs, b->programs);
}

static bool takes(const struct usage_account *account, const struct usage_lock *lock)
{
    size_t length = strlen(lock->name);
    for (const char *line = account->lock; line; line = next_line(line))
        if (strcspn(line, "\n") == length && memcmp(line, lock->name, length) == 0)
            return true;
    return false;
}

struct list usage_locks_lacking(struct pool *pool, const struct usage_gpu *gpu,
                                const struct usage_account *account)
{
    struct list lacking = {0};
    const struct usage_lock *best = NULL;
    for (size_t i = 0; gpu && i < gpu->locks.count; i++)
        if (takes(account, gpu->locks.items[i]) &&
            (!best || compare_takers(gpu->locks.items[i], best) > 0))
            best = gpu->locks.items[i];
    for (size_t i = 0; gpu && i < gpu->locks.count; i++) {
        const struct usage_lock *lock = gpu->locks.items[i];
        if (!takes(account, lock) && (!best || compare_takers(lock, best) >= 0))
            stretches_add(pool, &lacking, higher(0, lock->first_epoch_ns - REACH_NS),
                          profile_sum(lock->last_epoch_ns, REACH_NS), 0);
    }
    stretches_join(pool, &lacking);
    return lacking;
}

int64_t usage_locks_unlocked_ns(const struct usage_piece *piece, const struct list *lacking)
{
    if (piece->busy_ns <= 0)
        return piece->busy_ns;
    /* A job that names no lock may still have inherited one. */
    bool has_lock = piece->account->lock;
    int64_t followed_ns = has_lock ? piece->outside_lock_ns : 0;
    int64_t lacked_ns =
        has_lock || piece->outside_lock_ns < 0 ? piece->busy_ns : piece->outside_lock_ns;
    int64_t lacking_ns = stretches_overlap_ns(lacking, piece->start_epoch_ns, piece->end_epoch_ns);
    if (!lacking_ns)
        return followed_ns;
    followed_ns = higher(followed_ns, 0);
    return followed_ns + usage_piece_share(piece, lacked_ns - followed_ns, piece->start_epoch_ns,
                                           piece->start_epoch_ns + lacking_ns);
}

struct usage_gpu *usage_locks_gpu(struct pool *pool, const struct usage_gpus *gpus,
                                  const struct usage_account *account)
{
    struct usage_gpu *found = NULL;
    const char *name = account->lock ? lock_name(pool, account->lock) : NULL;
    for (size_t i = 0; name && i < gpus->all.count; i++) {
        struct usage_gpu *gpu = gpus->all.items[i];
        if (compare_texts(gpu->host, account->host) != 0 || !find_lock(gpu, name, strlen(name)) ||
            !lock_may_be_for(account->lock, gpu->uuid, gpu->number))
            continue;
        if (found)
            return NULL;
        found = gpu;
    }
    return found;
}

struct list usage_locks_leading(struct pool *pool, const struct usage_gpu *gpu)
{
    struct list leading = {0};
    for (size_t i = 0; i < gpu->locks.count; i++) {
        int order = leading.count ? compare_takers(gpu->locks.items[i], leading.items[0]) : 0;
        leading.count = order > 0 ? 0 : leading.count;
        if (order >= 0)
            list_append(pool, &leading, gpu->locks.items[i]);
    }
    return leading;
}
