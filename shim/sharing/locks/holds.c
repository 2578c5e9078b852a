#include "sharing/locks/holds.h"

#include <string.h>

#include "core/missed.h"
#include "core/private.h"
#include "core/recorder.h"
#include "history/locked.h"
#include "record/keepers.h"
#include "sharing/locks/lock_files.h"

enum { MAX_HOLDS = 256, MAX_UNDECIDED_HOLDS = 64, HOLD_WORDS = sizeof(struct hold) / 8 };

/* An end that is known to within this is not listed as missed. */
#define UNSEEN_END_NS UINT64_C(200000000)

/* No hold has this id: an id is a slot's number plus a multiple of MAX_HOLDS that is never 0. */
enum { SLOT_RESERVED = 1 };

/*
 * A reader copies the words, and has a whole hold if `id` is the same before and after. Widening
 * leaves `id` alone, since any mix of the old and the new words is a claim that the hold has had.
 */
struct slot {
    _Atomic uint32_t id;
    atomic_uint wideners; /* while there are any, the slot is not used for another hold */
    uint32_t uses;
    struct record_hold *_Atomic entry;
    _Atomic uint64_t words[HOLD_WORDS];
};

static struct slot *_Atomic slots[MAX_HOLDS];

static int reserve_slot(int limit)
{
    for (int number = 0; number < limit; number++) {
        struct slot *slot = slots[number];
        if (!slot) {
            struct slot *made = private_alloc(sizeof *made);
            if (!made)
                return -1;
            if (atomic_compare_exchange_strong(&slots[number], &slot, made))
                slot = made;
        }
        uint32_t unused = 0;
        if (!atomic_compare_exchange_strong(&slot->id, &unused, SLOT_RESERVED))
            continue;
        if (!slot->wideners)
            return number;
        slot->id = 0;
    }
    return -1;
}

/* Each comes with a blank keeper, for `gpuprof run` to fill in if the process is killed. */
static struct record_hold *new_entry(void)
{
    struct record_hold *entry = recorder_alloc(sizeof *entry);
    if (!entry)
        return NULL;
    recorder_publish(entry, RECORD_HOLD, 0);
    struct record_keeper *blank = recorder_alloc(sizeof *blank);
    if (blank)
        recorder_publish(blank, RECORD_KEEPER, 0);
    return entry;
}

static void record_hold(struct slot *slot, const struct hold *hold)
{
    const struct record_lock *lock = lock_file_entry(hold->lock);
    struct record_hold *entry = slot->entry;
    if (lock && !entry)
        entry = new_entry();
    if (!lock || !entry)
        return;
    slot->entry = entry;
    entry->tid = hold->tid;
    entry->fd = hold->file->fd;
    entry->start_ns = hold->start_ns;
    entry->claim = hold->claim;
    entry->claim.path = lock->path;
    __atomic_store_n(&entry->state, HOLD_HELD, __ATOMIC_RELEASE);
}

static void write_slot(struct slot *slot, const struct hold *hold)
{
    uint64_t words[HOLD_WORDS];
    memcpy(words, hold, sizeof words);
    for (unsigned i = 0; i < HOLD_WORDS; i++)
        slot->words[i] = words[i];
}

void hold_add(struct hold *hold)
{
    hold->id = 0;
    int number = reserve_slot(hold->is_gpu ? MAX_HOLDS : MAX_UNDECIDED_HOLDS);
    struct slot *slot = number < 0 ? NULL : slots[number];
    if (!slot) {
        if (hold->is_gpu)
            missed_add(RECORD_MISSED_COUNTS, "GPU locks beyond 256 held at once", 1);
        return;
    }
    slot->uses = slot->uses % (UINT32_MAX / MAX_HOLDS) + 1;
    hold->id = slot->uses * MAX_HOLDS + (uint32_t)number;
    write_slot(slot, hold);
    if (hold->is_gpu) {
        record_hold(slot, hold);
        locked_take(hold->start_ns);
    }
    hold->file->holds++;
    slot->id = hold->id;
}

static bool read_slot(struct slot *slot, struct hold *hold)
{
    uint32_t id = slot->id;
    if (id < MAX_HOLDS)
        return false;
    uint64_t words[HOLD_WORDS];
    for (unsigned i = 0; i < HOLD_WORDS; i++)
        words[i] = slot->words[i];
    memcpy(hold, words, sizeof words);
    return slot->id == id;
}

/* A POSIX lock belongs to the process and the inode; the others belong to an open file. */
static bool is_reached(const struct hold *hold, const struct open_file *file,
                       const struct record_claim *claim)
{
    return hold->claim.family == claim->family && claims_overlap(&hold->claim, claim) &&
           (claim->family == CLAIM_POSIX || hold->file == file);
}

bool hold_next(struct hold *hold, const struct open_file *file, const struct record_claim *claim)
{
    for (unsigned number = hold->id ? hold->id % MAX_HOLDS + 1 : 0; number < MAX_HOLDS; number++) {
        struct slot *slot = slots[number];
        if (!slot)
            break;
        if (read_slot(slot, hold) && (!file || is_reached(hold, file, claim)))
            return true;
    }
    hold->id = 0;
    return false;
}

void hold_widen(struct hold *hold, const struct record_claim *claim)
{
    struct record_claim *held = &hold->claim;
    if (claim->shared >= held->shared && claim->first_byte >= held->first_byte &&
        claim->last_byte <= held->last_byte)
        return;
    held->shared &= claim->shared;
    held->first_byte = claim->first_byte < held->first_byte ? claim->first_byte : held->first_byte;
    held->last_byte = claim->last_byte > held->last_byte ? claim->last_byte : held->last_byte;
    struct slot *slot = slots[hold->id % MAX_HOLDS];
    slot->wideners++;
    if (slot->id == hold->id) {
        write_slot(slot, hold);
        struct record_hold *entry = hold->is_gpu ? slot->entry : NULL;
        if (entry) {
            __atomic_store_n(&entry->claim.shared, held->shared, __ATOMIC_RELAXED);
            __atomic_store_n(&entry->claim.first_byte, held->first_byte, __ATOMIC_RELAXED);
            __atomic_store_n(&entry->claim.last_byte, held->last_byte, __ATOMIC_RELAXED);
        }
    }
    slot->wideners--;
}

bool hold_remove(const struct hold *hold)
{
    struct slot *slot = slots[hold->id % MAX_HOLDS];
    uint32_t id = hold->id;
    if (!slot || !atomic_compare_exchange_strong(&slot->id, &id, SLOT_RESERVED))
        return false;
    hold_set_state(hold, HOLD_FREE);
    if (hold->is_gpu)
        locked_release();
    hold->file->holds--;
    slot->id = 0;
    return true;
}

bool hold_is_live(uint32_t id)
{
    const struct slot *slot = slots[id % MAX_HOLDS];
    return slot && slot->id == id;
}

void hold_set_state(const struct hold *hold, enum hold_state state)
{
    const struct slot *slot = slots[hold->id % MAX_HOLDS];
    struct record_hold *entry = slot && hold->is_gpu ? slot->entry : NULL;
    if (entry)
        __atomic_store_n(&entry->state, state, __ATOMIC_RELEASE);
}

uint64_t hold_unseen_end_ns(const struct hold *hold, uint64_t now_ns)
{
    const struct slot *slot = slots[hold->id % MAX_HOLDS];
    const struct record_hold *entry = slot && hold->is_gpu ? slot->entry : NULL;
    if (!entry)
        return now_ns;
    uint64_t seen_ns = __atomic_load_n(&entry->seen_ns, __ATOMIC_RELAXED);
    uint64_t gone_ns = __atomic_load_n(&entry->gone_ns, __ATOMIC_RELAXED);
    uint64_t held_ns = seen_ns > hold->start_ns ? seen_ns : hold->start_ns;
    uint64_t end_ns = gone_ns > held_ns && gone_ns < now_ns ? gone_ns : now_ns;
    if (ns_between(held_ns, end_ns) > UNSEEN_END_NS)
        missed_add(RECORD_MISSED_DETAIL,
                   "GPU locks whose closing was not seen, so that their hold may be shown too long",
                   1);
    return end_ns;
}

void holds_after_fork(void)
{
    for (unsigned number = 0; number < MAX_HOLDS && slots[number]; number++)
        slots[number] = NULL;
}
