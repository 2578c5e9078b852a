#include "command/live/keepers.h"

#include "command/machine/lock_search.h"
#include "command/machine/procfs.h"
#include "command/os/clock.h"
#include "record/keepers.h"

/* The children of a later hold have a lock that looks the same. */
static bool was_taken_again(const struct record *record, const struct record_keeper *keeper)
{
    struct list holds = record_entries(record, RECORD_HOLD, sizeof(struct record_hold));
    for (size_t i = 0; i < holds.count; i++) {
        const struct record_hold *hold = holds.items[i];
        if (hold->start_ns > keeper->seen.first_ns && claims_overlap(&hold->claim, &keeper->claim))
            return true;
    }
    return false;
}

static bool follow(const struct live_record *taker, struct record_keeper *keeper)
{
    struct lock_list locks = {
        .pool = taker->record.pool,
        .proc = "/proc",
        .keeps_full_commands = taker->identity->flags & RECORD_PROCESS_FULL_COMMANDS,
    };
    struct lock_line held = {keeper->claim, .pid = keeper->locker};
    pid_t taker_pid = was_taken_again(&taker->record, keeper) ? 0 : taker->record.header->pid;
    uint64_t now_ns = monotonic_ns();
    bool is_kept = lock_search_keeper(&locks, &held, &keeper->fd, taker_pid, &keeper->seen);
    if (!is_kept)
        keeper->gone_ns = now_ns;
    else if (now_ns > keeper->seen.last_ns)
        keeper->seen.last_ns = now_ns;
    return is_kept;
}

static void check_hold(const struct live_record *taker, struct record_hold *hold)
{
    uint64_t now_ns = monotonic_ns();
    if (__atomic_load_n(&hold->state, __ATOMIC_ACQUIRE) != HOLD_HELD ||
        hold->gone_ns > hold->start_ns)
        return;
    struct lock_list locks = {.pool = taker->record.pool, .proc = "/proc"};
    struct record_claim any = hold->claim;
    any.shared = false;
    if (lock_search_holds_at(&locks, taker->pid, &hold->fd, &any, &hold->locker))
        hold->seen_ns = now_ns;
    else
        hold->gone_ns = now_ns;
}

void keepers_check_holds(const struct live_record *taker)
{
    struct list holds = record_entries(&taker->record, RECORD_HOLD, sizeof(struct record_hold));
    for (size_t i = 0; taker->pid && i < holds.count; i++)
        check_hold(taker, holds.items[i]);
}

static void search_after_death(const struct live_record *taker, const struct record_hold *hold,
                               struct record_keeper *blank)
{
    struct record_keeper keeper = {.claim = hold->claim, .seen.uid = -1, .fd = hold->fd};
    keeper.locker = hold->seen_ns > hold->start_ns    ? hold->locker
                    : hold->claim.family == CLAIM_OFD ? -1
                                                      : taker->record.header->pid;
    keeper.seen.first_ns = monotonic_ns();
    if (!follow(taker, &keeper))
        return;
    keeper.entry = blank->entry;
    *blank = keeper;
    /* Release: a report that is made meanwhile sees all of it or none. */
    __atomic_store_n(&blank->state, KEEPER_FOUND, __ATOMIC_RELEASE);
}

void keepers_find_heirs(const struct live_record *taker)
{
    if (taker->record.header->end != RECORD_END_NONE || !taker->identity ||
        !proc_shares_our_pids(taker->identity))
        return;
    struct list keepers =
        record_entries(&taker->record, RECORD_KEEPER, sizeof(struct record_keeper));
    struct list holds = record_entries(&taker->record, RECORD_HOLD, sizeof(struct record_hold));
    for (size_t i = 0, at = 0; i < holds.count; i++) {
        const struct record_hold *hold = holds.items[i];
        while (at < keepers.count && ((const struct record_keeper *)keepers.items[at])->state)
            at++;
        if (at < keepers.count && hold->state == HOLD_HELD && claim_can_be_traced(&hold->claim))
            search_after_death(taker, hold, keepers.items[at]);
    }
}

bool keepers_watch(const struct live_record *taker)
{
    struct list keepers =
        record_entries(&taker->record, RECORD_KEEPER, sizeof(struct record_keeper));
    bool is_any_kept = false;
    for (size_t i = 0; i < keepers.count; i++) {
        struct record_keeper *keeper = keepers.items[i];
        /* Acquire: pairs with the shim's store, which follows those of the other fields. */
        if (__atomic_load_n(&keeper->state, __ATOMIC_ACQUIRE) == KEEPER_FOUND && !keeper->gone_ns &&
            taker->identity && proc_shares_our_pids(taker->identity))
            is_any_kept |= follow(taker, keeper);
    }
    return is_any_kept;
}
