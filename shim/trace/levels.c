#include "trace/levels.h"

#include <stdatomic.h>
#include <string.h>

#include "core/clock.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "record/sharing.h"
#include "record/trace.h"

enum { RING_LEVELS = LEVEL_PAGES * LEVEL_PAGE_LEVELS, MAX_ROUNDS = 4 };

struct ring {
    _Atomic uint64_t written;
    void *_Atomic pages[LEVEL_PAGES];
};

static struct ring own_ring, used_ring;
static void *_Atomic sightings;

/* If two threads race, the loser's copy is never published. */
static void *made_once(void *_Atomic *place, size_t bytes, unsigned type)
{
    void *entry = *place, *made = entry ? NULL : recorder_alloc(bytes);
    if (!made || !atomic_compare_exchange_strong(place, &entry, made))
        return entry;
    recorder_publish(made, type, 0);
    return made;
}

static struct record_level_entry *slot_of(unsigned type, uint64_t number)
{
    struct ring *ring = type == RECORD_OWN_LEVELS ? &own_ring : &used_ring;
    /* Other devices' entries may have taken its place. */
    if (ring->written - number > RING_LEVELS)
        return NULL;
    struct record_levels *page =
        made_once(&ring->pages[number / LEVEL_PAGE_LEVELS % LEVEL_PAGES], sizeof *page, type);
    return page ? &page->levels[number % LEVEL_PAGE_LEVELS] : NULL;
}

/* Relaxed but for `first_ns`, by which a reader knows that the entry is whole. */
static void append(unsigned type, struct level_cursor *cursor, uint32_t uuid, uint64_t now_ns)
{
    cursor->number = (type == RECORD_OWN_LEVELS ? &own_ring : &used_ring)->written++;
    cursor->first_ns = now_ns;
    cursor->count += cursor->count < UINT32_MAX;
    struct record_level_entry *slot = slot_of(type, cursor->number);
    if (!slot)
        return;
    __atomic_exchange_n(&slot->first_ns, 0, __ATOMIC_ACQUIRE);
    __atomic_store_n(&slot->last_ns, now_ns, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->bytes, cursor->bytes, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->uuid, uuid, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->number, cursor->count, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->first_ns, now_ns, __ATOMIC_RELEASE);
}

/*
 * `busy` orders the writers. A thread that finds it set leaves its change to the one that set it,
 * which reads the bytes again once it has let go.
 */
void levels_note_own(struct level_cursor *cursor, uint32_t uuid, const uint64_t *live_bytes)
{
    for (unsigned round = 0;
         round < MAX_ROUNDS && !__atomic_test_and_set(&cursor->busy, __ATOMIC_ACQUIRE); round++) {
        uint64_t bytes = cursor->bytes = __atomic_load_n(live_bytes, __ATOMIC_RELAXED);
        uint64_t now_ns = clock_now_ns();
        struct record_level_entry *slot =
            cursor->count && now_ns - cursor->first_ns < LEVEL_GRAIN_NS
                ? slot_of(RECORD_OWN_LEVELS, cursor->number)
                : NULL;
        if (slot)
            __atomic_store_n(&slot->bytes, bytes, __ATOMIC_RELAXED);
        else
            append(RECORD_OWN_LEVELS, cursor, uuid, now_ns);
        __atomic_clear(&cursor->busy, __ATOMIC_RELEASE);
        if (__atomic_load_n(live_bytes, __ATOMIC_RELAXED) == bytes)
            return;
    }
}

void levels_note_used(struct level_cursor *cursor, uint32_t uuid, uint64_t bytes, uint64_t now_ns)
{
    if (__atomic_test_and_set(&cursor->busy, __ATOMIC_ACQUIRE))
        return;
    if (!cursor->count || bytes != cursor->bytes) {
        cursor->bytes = bytes;
        cursor->steady_ns = now_ns;
        append(RECORD_USED_LEVELS, cursor, uuid, now_ns);
    } else if (level_is_stale(cursor->first_ns, cursor->steady_ns, now_ns)) {
        append(RECORD_USED_LEVELS, cursor, uuid, now_ns);
    } else {
        struct record_level_entry *slot = slot_of(RECORD_USED_LEVELS, cursor->number);
        if (slot)
            __atomic_store_n(&slot->last_ns, now_ns, __ATOMIC_RELAXED);
    }
    __atomic_clear(&cursor->busy, __ATOMIC_RELEASE);
}

void levels_expect_sightings(void)
{
    if (setting(OPTION_DIR)->text)
        made_once(&sightings, sizeof(struct record_memory_sightings), RECORD_MEMORY_SIGHTINGS);
}

/* A ring that was never used is left alone, so that a fork does not copy its page. */
void levels_after_fork(void)
{
    if (own_ring.written)
        memset(&own_ring, 0, sizeof own_ring);
    if (used_ring.written)
        memset(&used_ring, 0, sizeof used_ring);
    if (sightings)
        sightings = NULL;
}
