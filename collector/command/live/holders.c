#include "command/live/holders.h"

#include "base/numbers.h"
#include "command/live/keepers.h"
#include "command/machine/lock_search.h"
#include "command/os/clock.h"

/* Reading /proc/locks delays every lock call on the host, so checks slow to this in a long wait. */
#define LONGEST_PAUSE_NS MILLISECONDS(200)
/* It would also delay a call that has only just begun, and may find the lock free. */
#define FIRST_LOOK_NS MILLISECONDS(2)
/* A search that finds nobody reads every descriptor on the host, so it is rarely repeated. */
#define FRUITLESS_PAUSE_NS MILLISECONDS(2000)
/* A thread that opened a lock file and has not blocked by then is not going to. */
#define SUSPICION_NS MILLISECONDS(1000)

struct inquiry {
    const struct list *records;
    struct lock_list locks;
    uint64_t now_ns;
};

static uint64_t age_ns(const struct inquiry *inquiry, uint64_t instant_ns)
{
    return ns_between(instant_ns, inquiry->now_ns);
}

static bool is_held_by_profiled(const struct inquiry *inquiry, const struct live_record *waiter,
                                const struct record_claim *claim)
{
    for (size_t i = 0; i < inquiry->records->count; i++) {
        const struct live_record *live = inquiry->records->items[i];
        if (live == waiter && claim->converts)
            continue;
        struct list holds = record_entries(&live->record, RECORD_HOLD, sizeof(struct record_hold));
        for (size_t at = 0; at < holds.count; at++) {
            const struct record_hold *hold = holds.items[at];
            bool is_recent = live != waiter && age_ns(inquiry, hold->start_ns) < HANDOVER_NS;
            if ((hold->state == HOLD_HELD || is_recent) && claims_conflict(&hold->claim, claim))
                return true;
        }
    }
    return false;
}

static struct record_sighting *latest_sighting(struct record_sightings *ring,
                                               const struct record_claim *claim)
{
    for (uint64_t back = 1; back <= ring->written && back <= SIGHTINGS_KEPT; back++) {
        struct record_sighting *seen = &ring->sightings[(ring->written - back) % SIGHTINGS_KEPT];
        if (seen->device == claim->device && seen->inode == claim->inode)
            return seen;
    }
    return NULL;
}

static void store_sighting(struct record_sightings *ring, struct record_sighting seen)
{
    struct record_sighting *slot = &ring->sightings[ring->written % SIGHTINGS_KEPT];
    uint32_t verdict = seen.verdict;
    seen.verdict = SIGHTING_NONE;
    *slot = seen;
    /* Release: a report that is made meanwhile sees all of it or none. */
    __atomic_store_n(&slot->verdict, verdict, __ATOMIC_RELEASE);
    ring->written++;
}

/* By a new reading of /proc/locks. */
static bool is_blocked(const struct inquiry *inquiry, pid_t pid, struct record_claim claim)
{
    struct lock_list locks = {.pool = inquiry->locks.pool, .proc = inquiry->locks.proc};
    return lock_search_is_blocked(&locks, pid, &claim);
}

/*
 * Finds the holder, and adds or extends a sighting. The wait began at `since_ns`; `failed_ns` is
 * the last instant at which the waiter knew the lock to be taken.
 */
static void look(struct inquiry *inquiry, pid_t waiter, struct record_sightings *ring,
                 const struct record_claim *claim, uint64_t since_ns, uint64_t failed_ns)
{
    struct record_sighting *latest = latest_sighting(ring, claim);
    if (latest && latest->last_ns < since_ns)
        latest = NULL;
    bool was_found = latest && latest->verdict == SIGHTING_FOUND;
    if (was_found && lock_search_still_holds(&inquiry->locks, latest->pid, claim)) {
        latest->last_ns = inquiry->now_ns;
        return;
    }
    bool is_listed = lock_search_is_listed(&inquiry->locks, claim);
    /* The holder may have let go, which the waiter has yet to find out. */
    if (!is_listed && (was_found ? failed_ns < latest->last_ns + 2 * LONGEST_PAUSE_NS
                                 : age_ns(inquiry, since_ns) < HANDOVER_NS))
        return;
    if (latest && !was_found && (latest->verdict == SIGHTING_NOT_LISTED) == !is_listed &&
        inquiry->now_ns / FRUITLESS_PAUSE_NS == latest->last_ns / FRUITLESS_PAUSE_NS) {
        latest->last_ns = inquiry->now_ns;
        return;
    }
    struct record_sighting seen = {.uid = -1, .device = claim->device, .inode = claim->inode};
    lock_search_holder(&inquiry->locks, claim, &seen);
    /* The waiter may just have won. It is in its own way only if it is blocked all the same. */
    if (seen.verdict == SIGHTING_FOUND && seen.pid == waiter &&
        !is_blocked(inquiry, waiter, *claim))
        return;
    /* The search may have been slow, and have found a holder that came after its start. */
    seen.first_ns = seen.last_ns = monotonic_ns();
    if (latest && latest->verdict == seen.verdict && latest->pid == seen.pid)
        latest->last_ns = seen.last_ns;
    else
        store_sighting(ring, seen);
}

static bool is_due(const struct inquiry *inquiry, uint64_t looked_ns, uint64_t since_ns)
{
    uint64_t pause_ns = age_ns(inquiry, since_ns) / 8;
    return age_ns(inquiry, since_ns) >= FIRST_LOOK_NS &&
           age_ns(inquiry, looked_ns) >=
               (pause_ns < LONGEST_PAUSE_NS ? pause_ns : LONGEST_PAUSE_NS);
}

/*
 * No hook sees a raw lock call, so only /proc/locks can show that a CALL_SUSPECTED thread is
 * blocked. Returns whether it checked.
 */
static bool confirm_suspicion(struct inquiry *inquiry, const struct live_record *live,
                              struct record_waiter *waiter, uint64_t looked_ns)
{
    bool was_blocked =
        waiter->seen_blocked_ns > waiter->call_start_ns && waiter->seen_blocked_ns >= looked_ns;
    if (!was_blocked && looked_ns > waiter->call_start_ns + SUSPICION_NS)
        return false;
    if (lock_search_is_blocked(&inquiry->locks, live->pid, &waiter->call_claim))
        waiter->seen_blocked_ns = inquiry->now_ns;
    return true;
}

/* Returns whether this thread was checked, which delays the next check of its process. */
static bool watch_waiter(struct inquiry *inquiry, const struct live_record *live,
                         struct record_sightings *ring, struct record_waiter *waiter)
{
    /* Acquire: pairs with the shim's stores, which follow those of the other fields. */
    uint32_t call = __atomic_load_n(&waiter->call, __ATOMIC_ACQUIRE);
    bool is_in_call = call == CALL_BLOCKING || call == CALL_SUSPECTED;
    bool is_polling = __atomic_load_n(&waiter->state, __ATOMIC_ACQUIRE) == WAITER_BUSY &&
                      (call == CALL_SLEEPING || waiter->by_children ||
                       age_ns(inquiry, waiter->last_event_ns) < waiter_patience_ns(WAITER_BUSY));
    uint64_t since_ns = is_polling ? waiter->op_start_ns : waiter->call_start_ns;
    if (!(is_in_call || is_polling) || !is_due(inquiry, ring->looked_ns, since_ns))
        return false;
    if (call == CALL_SUSPECTED && !is_polling) {
        bool has_looked = confirm_suspicion(inquiry, live, waiter, ring->looked_ns);
        if (waiter->seen_blocked_ns != inquiry->now_ns)
            return has_looked;
    }
    struct record_claim claim = is_polling ? waiter->claim : waiter->call_claim;
    inquiry->locks.converter = claim.converts ? live->pid : 0;
    inquiry->locks.keeps_full_commands =
        live->identity && (live->identity->flags & RECORD_PROCESS_FULL_COMMANDS);
    /* A lock that passes between profiled processes is free for a moment, and needs no search. */
    if (is_held_by_profiled(inquiry, live, &claim))
        ring->explained_ns = inquiry->now_ns;
    else if (age_ns(inquiry, ring->explained_ns) > HANDOVER_NS)
        look(inquiry, live->pid, ring, &claim, since_ns,
             is_polling ? waiter->last_try_ns : inquiry->now_ns);
    return true;
}

void holders_watch(const struct list *live_records)
{
    struct pool pool = {0};
    struct inquiry inquiry = {live_records, {.pool = &pool, .proc = "/proc"}, monotonic_ns()};
    for (size_t i = 0; i < live_records->count; i++) {
        const struct live_record *live = live_records->items[i];
        keepers_check_holds(live);
        keepers_watch(live);
        /* The const is cast away: the mapping is writable, and `gpuprof run` fills this entry. */
        struct record_sightings *ring =
            (struct record_sightings *)record_first(&live->record, RECORD_SIGHTINGS, sizeof *ring);
        if (!ring)
            continue;
        struct list waiters =
            record_entries(&live->record, RECORD_WAITER, sizeof(struct record_waiter));
        bool has_looked = false;
        for (size_t at = 0; at < waiters.count; at++)
            has_looked |= watch_waiter(&inquiry, live, ring, waiters.items[at]);
        if (has_looked)
            ring->looked_ns = inquiry.now_ns;
    }
    pool_free(&pool);
}
