#include "command/watch/fates.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "record/waits.h"

enum { MOST_SPARED = 32, LATEST_SPARED = 8 };

#define MARGIN_NS INT64_C(1000000000)

static bool may_be_waiting(const struct record_waiter *waiter, uint64_t now_ns)
{
    bool is_asleep =
        waiter->call == CALL_SLEEPING || waiter->children.sleeps_ns > waiter->last_event_ns;
    return waiter->state != WAITER_IDLE && waiter->state != WAITER_HOLDING &&
           (is_asleep ||
            ns_between(waiter->last_event_ns, now_ns) < waiter_patience_ns(waiter->state));
}

static void note_waits(struct fate *fate, const struct record *record, uint64_t now_ns)
{
    struct list waiters = record_entries(record, RECORD_WAITER, sizeof(struct record_waiter));
    for (size_t i = 0; i < waiters.count; i++) {
        const struct record_waiter *waiter = waiters.items[i];
        bool is_blocked = waiter->call == CALL_BLOCKING;
        if (!is_blocked && !may_be_waiting(waiter, now_ns))
            continue;
        /* A blocked call ends as soon as its holder does. */
        uint64_t since_ns = is_blocked ? now_ns : waiter->op_start_ns;
        /* The metrics count polling for VRAM only when it is over, and then need all its holders.
         */
        uint64_t tried_ns =
            is_blocked || waiter->state == WAITER_QUERIED ? since_ns : waiter->last_try_ns;
        fate->waits_since_epoch_ns =
            lower(fate->waits_since_epoch_ns, record_epoch_ns(record, since_ns));
        fate->last_try_epoch_ns = lower(fate->last_try_epoch_ns, record_epoch_ns(record, tried_ns));
        fate->poll_ns = higher(fate->poll_ns, is_blocked ? 0 : profile_number(waiter->poll_ns));
    }
}

static uint64_t hash_of(int64_t uid, uint64_t key)
{
    return hash_number(hash_number(0, (uint64_t)uid), key);
}

static bool is_same(const void *item, const void *key)
{
    const struct fate *a = item, *b = key;
    return a->uid == b->uid && a->key == b->key;
}

struct fate *fates_add(struct pool *pool, struct fates *fates, const struct survey_member *member)
{
    const struct profile_process *process = profile_process(member->profile, 0);
    struct fate *fate = pool_alloc(pool, sizeof *fate);
    *fate = (struct fate){
        .file = member->record,
        .uid = member->uid,
        .key = member->key,
        .has_ended = member->has_ended,
        .last_epoch_ns = record_epoch_ns(member->entries, (uint64_t)process->last_ns),
        .is_holder = process->peak_bytes > 0 || process->launches > 0 || process->copies > 0 ||
                     member->profile->sharing.locks.count,
        .byte_seconds = (double)higher(process->peak_bytes, 0) *
                        (double)(process->last_ns - process->start_ns) / 1e9,
        .waits_since_epoch_ns = INT64_MAX,
        .last_try_epoch_ns = INT64_MAX,
    };
    if (!member->has_ended)
        note_waits(fate, member->entries, (uint64_t)process->last_ns);
    list_append(pool, &fates->all, fate);
    index_add(pool, &fates->by_key, hash_of(fate->uid, fate->key), fate);
    return fate;
}

struct fate *fates_find(const struct fates *fates, int64_t uid, uint64_t key)
{
    return index_find(&fates->by_key, hash_of(uid, key), is_same,
                      &(struct fate){.uid = uid, .key = key});
}

/* The waiter may still lay time on a holder that ended at this instant or later. */
static int64_t open_since_ns(const struct fate *waiter)
{
    int64_t unsettled_ns = lower(waiter->settled_epoch_ns, waiter->last_try_epoch_ns);
    return higher(waiter->waits_since_epoch_ns, higher(unsettled_ns, 0) - waiter->poll_ns);
}

static int latest_first(const void *left, const void *right)
{
    const struct fate *a = left, *b = right;
    return larger_first(a->last_epoch_ns, b->last_epoch_ns);
}

static int largest_first(const void *left, const void *right)
{
    const struct fate *a = left, *b = right;
    return (a->byte_seconds < b->byte_seconds) - (a->byte_seconds > b->byte_seconds);
}

void fates_spare_holders(struct pool *pool, const struct fates *fates)
{
    int64_t since_ns = INT64_MAX;
    for (size_t i = 0; i < fates->all.count; i++) {
        const struct fate *fate = fates->all.items[i];
        if (fate->kind == FATE_STAYS)
            since_ns = lower(since_ns, open_since_ns(fate));
    }
    struct list holders = {0};
    for (size_t i = 0; i < fates->all.count; i++) {
        struct fate *fate = fates->all.items[i];
        if (fate->kind == FATE_REMOVED && fate->is_holder && since_ns != INT64_MAX &&
            profile_sum(fate->last_epoch_ns, MARGIN_NS) >= since_ns)
            list_append(pool, &holders, fate);
    }
    list_sort(pool, &holders, latest_first);
    if (holders.count > MOST_SPARED)
        list_sort(pool,
                  &(struct list){.items = holders.items + LATEST_SPARED,
                                 .count = holders.count - LATEST_SPARED},
                  largest_first);
    for (size_t i = 0; i < holders.count && i < MOST_SPARED; i++)
        ((struct fate *)holders.items[i])->kind = FATE_HIDDEN;
}
