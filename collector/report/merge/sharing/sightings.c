#include "report/merge/sharing/sightings.h"

/* Waits come in order, so the hold that a piece extends is among the latest. */
enum { MAX_HOLDS_TRIED = 64 };

/* A process keeps its locks after its record ends, while the kernel frees its memory and GPU. */
#define EXITING_NS INT64_C(10000000000)

static int by_first_look(const void *left, const void *right)
{
    const struct profile_sighting *a = left, *b = right;
    return compare_numbers(a->first_ns, b->first_ns);
}

struct sightings sightings_take(struct profile *profile, struct pool *scratch)
{
    struct sightings sightings = {profile, .scratch = scratch};
    struct list *all = &profile->sharing.sightings;
    list_sort(scratch, all, by_first_look);
    for (size_t i = 0; i < all->count; i++) {
        struct profile_sighting *sighting = all->items[i];
        uint64_t waiter = (uint64_t)sighting->waiter;
        struct list *own = index_find(&sightings.by_waiter, waiter, NULL, NULL);
        if (!own) {
            own = pool_alloc(scratch, sizeof *own);
            index_add(scratch, &sightings.by_waiter, waiter, own);
        }
        list_append(scratch, own, sighting);
    }
    *all = (struct list){0};
    return sightings;
}

const struct profile_sighting *sightings_next(const struct sightings *sightings,
                                              const struct profile_lock_span *wait, size_t *at,
                                              int64_t start_ns, int64_t end_ns)
{
    const struct list *own = index_find(&sightings->by_waiter, (uint64_t)wait->process, NULL, NULL);
    while (own && *at < own->count) {
        const struct profile_sighting *sighting = own->items[(*at)++];
        if (sighting->inode == wait->inode && sighting->device == wait->device &&
            sighting->last_ns >= start_ns && sighting->first_ns <= end_ns)
            return sighting;
    }
    return NULL;
}

/* How far the sighting is from the time that the process's record covers. */
static int64_t distance_ns(const struct profile_process *process,
                           const struct profile_sighting *sighting)
{
    if (process->start_ns > sighting->last_ns)
        return sharing_ns_between((uint64_t)sighting->last_ns, (uint64_t)process->start_ns);
    if (process_is_unfinished(process))
        return 0;
    return sharing_ns_between((uint64_t)process->last_ns, (uint64_t)sighting->first_ns);
}

const struct profile_process *sightings_holder(struct sightings *sightings,
                                               const struct profile_sighting *sighting)
{
    struct profile *profile = sightings->profile;
    const struct profile_process *waiter = profile_process(profile, sighting->waiter);
    const struct profile_process *nearest = NULL;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (!process->profiled || process->pid != sighting->pid ||
            process->pid_namespace != waiter->pid_namespace ||
            !processes_share_host(process, waiter))
            continue;
        bool is_exiting =
            process_ended_by(process, END_EXIT) && process->start_ns <= sighting->last_ns;
        int64_t away_ns = distance_ns(process, sighting);
        if (away_ns <= (is_exiting ? EXITING_NS : HANDOVER_NS) &&
            (!nearest || away_ns < distance_ns(nearest, sighting)))
            nearest = process;
    }
    if (nearest)
        return nearest;
    return profile_unprofiled_process(profile, sighting->waiter, sighting->pid, sighting->uid,
                                      sighting->command);
}

void sightings_draw_hold(struct sightings *sightings, const struct profile_lock_span *piece)
{
    int64_t until_ns = lock_span_end_ns(piece);
    for (size_t i = sightings->holds.count, looked = 0; i-- > 0 && looked++ < MAX_HOLDS_TRIED;) {
        struct profile_lock_span *hold = sightings->holds.items[i];
        if (hold->process != piece->holder || hold->inode != piece->inode ||
            hold->start_ns > until_ns || lock_span_end_ns(hold) < piece->start_ns)
            continue;
        int64_t end_ns = lock_span_end_ns(hold) > until_ns ? lock_span_end_ns(hold) : until_ns;
        if (piece->start_ns < hold->start_ns) {
            hold->start_ns = piece->start_ns;
            hold->start_epoch_ns = piece->start_epoch_ns;
        }
        hold->duration_ns = end_ns - hold->start_ns;
        return;
    }
    struct profile_lock_span *hold = pool_alloc(sightings->profile->pool, sizeof *hold);
    *hold = *piece;
    hold->kind = SPAN_KIND_HOLD;
    hold->process = piece->holder;
    hold->tid = hold->holder = hold->poll_ns = PROFILE_NULL;
    hold->shared = false;
    list_append(sightings->scratch, &sightings->holds, hold);
}
