#include "regions/memory.h"

#include "core/missed.h"
#include "core/peak.h"
#include "core/private.h"
#include "core/recorder.h"
#include "core/window.h"
#include "regions/observe.h"
#include "regions/ranges.h"
#include "regions/tests.h"
#include "regions/work.h"
#include "stacks/stacks.h"

/*
 * An owner is the backtrace, region and open ranges under which a block was allocated. The block's
 * tag packs the owner's id, whether the window was open, and the allocation's serial number.
 */
enum { OWNER_MAX_RANGES = 6, TAG_OWNER_SHIFT = 48 };
#define TAG_COUNTED (UINT64_C(1) << 47)
#define TAG_SERIAL_MASK (TAG_COUNTED - 1)

struct owner_key {
    struct record_stack *stack;
    struct region *region;
    struct region *ranges[OWNER_MAX_RANGES];
    struct region *borrower; /* another thread's, where `region` is this thread's own */
};

struct owner {
    struct owner_key key;
    struct record_memory_owner *entry;
    uint32_t id;
};

static struct owners {
    struct intern_table by_key;
    struct id_map by_id;
    uint32_t last_id;
    struct record_out_of_memory *failure;
} owners;

uint64_t memory_serial;

static uint32_t shown_region(const struct owner_key *key)
{
    const struct region *region = key->region ? key->region : key->ranges[0];
    return region ? region->id : 0;
}

static struct owner *owner_for(const struct owner_key *key, uint32_t limit)
{
    struct owner *owner = intern_find(&owners.by_key, key, sizeof *key);
    if (owner)
        return owner;
    uint32_t id = id_take(&owners.last_id, limit);
    struct record_memory_owner *entry = id ? recorder_alloc(sizeof *entry) : NULL;
    if (!entry || !(owner = private_alloc(sizeof *owner)))
        return NULL;
    entry->region = shown_region(key);
    entry->stack = key->stack ? key->stack->id : 0;
    recorder_publish(entry, RECORD_MEMORY_OWNER, 0);
    *owner = (struct owner){*key, entry, id};
    return id_map_set(&owners.by_id, id, owner)
               ? intern_add(&owners.by_key, key, sizeof *key, owner)
               : NULL;
}

static void describe_caller(struct shim_thread *thread, struct owner_key *key)
{
    *key = (struct owner_key){stack_take(thread, STACK_ALLOC),
                              region_around(thread),
                              {NULL},
                              region_borrowing_from(thread)};
    uint32_t index = 0;
    for (size_t i = 0; i < OWNER_MAX_RANGES; i++)
        if (!(key->ranges[i] = range_next_open(&index)))
            return;
    if (range_next_open(&index))
        missed_add(RECORD_MISSED_DETAIL, "allocations whose memory is shown in only 6 open ranges",
                   1);
}

/* What was live before a free is a peak too: it may date from before the window or a reset. */
static void change_live(struct region *region, uint64_t change, bool may_peak)
{
    uint64_t before = __atomic_fetch_add(&region->entry->live_bytes, change, __ATOMIC_RELAXED);
    if (may_peak)
        raise_to(&region->entry->peak_bytes, (int64_t)change < 0 ? before : before + change);
}

/* The borrower or a region around it, or NULL from where the key's own region shares the path. */
static struct region *unless_shared(const struct owner_key *key, struct region *borrower)
{
    const struct region *own = key->region;
    while (borrower && own && own->depth > borrower->depth)
        own = own->parent;
    return own == borrower ? NULL : borrower;
}

/* A negative change wraps around. */
static void change_owned(const struct owner *owner, uint64_t blocks, uint64_t bytes, bool may_peak)
{
    __atomic_fetch_add(&owner->entry->live_blocks, blocks, __ATOMIC_RELAXED);
    __atomic_fetch_add(&owner->entry->live_bytes, bytes, __ATOMIC_RELAXED);
    for (struct region *region = owner->key.region; region; region = region->parent)
        change_live(region, bytes, may_peak);
    const struct owner_key *key = &owner->key;
    for (struct region *at = key->borrower; unless_shared(key, at); at = at->parent)
        change_live(at, bytes, may_peak);
    for (size_t i = 0; i < OWNER_MAX_RANGES && owner->key.ranges[i]; i++)
        change_live(owner->key.ranges[i], bytes, may_peak);
}

uint64_t observe_alloc(struct shim_thread *thread, uint64_t bytes, uint64_t ns)
{
    struct owner_key key;
    describe_caller(thread, &key);
    bool counted = window_is_open();
    if (counted) {
        const struct work_item items[] = {
            {WORK_ALLOCS, 1}, {WORK_ALLOC_BYTES, bytes}, {WORK_MEMORY_NS, ns}};
        work_add(thread, items, sizeof items / sizeof *items);
        stack_count(key.stack, 1, 1, bytes, ns);
        if (key.stack && __atomic_load_n(&tests_in_use, __ATOMIC_RELAXED))
            tests_count_calls(thread, key.stack->id, 1);
    }
    /* The last ids are reserved for the catch-all owner, which has an empty key. */
    struct owner *owner = owner_for(&key, ID_MAP_LIMIT - ID_MAP_FANOUT);
    if (!owner) {
        missed_add(RECORD_MISSED_DETAIL, "allocations with no region or function, past a limit", 1);
        if (!(owner = owner_for(&(struct owner_key){0}, ID_MAP_LIMIT)))
            return 0;
    }
    change_owned(owner, 1, bytes, counted);
    uint64_t serial = observing() ? __atomic_fetch_add(&memory_serial, 1, __ATOMIC_RELAXED) : 0;
    return (uint64_t)owner->id << TAG_OWNER_SHIFT | (counted ? TAG_COUNTED : 0) |
           (serial & TAG_SERIAL_MASK);
}

static const struct owner *owner_of(uint64_t tag)
{
    return id_map_get(&owners.by_id, (uint32_t)(tag >> TAG_OWNER_SHIFT));
}

static bool began_before(const struct visit *visit, uint64_t serial)
{
    return __atomic_load_n(&visit->first_serial, __ATOMIC_RELAXED) <= serial;
}

/* Whether some thread is still on a visit to `region` that was under way at allocation `serial`. */
static bool is_still_visited(const struct region *region, uint64_t serial)
{
    for (struct shim_thread *other = pushing_threads(); other; other = other->regions.next_listed) {
        const struct place *place = place_of_thread(other);
        while (place && place->region->depth > region->depth)
            place = place->parent;
        if (place && place->region == region && began_before(&place->visit, serial))
            return true;
    }
    return false;
}

/* Counts a freed block as transient in each region whose current visit also allocated it. */
static void count_transient(struct shim_thread *thread, const struct owner_key *key,
                            uint64_t serial)
{
    struct region *region = key->region;
    while (region && !is_still_visited(region, serial))
        region = region->parent;
    for (struct place *place = place_at(thread, region); place; place = place->parent)
        place->tally->transient_allocations++;

    for (region = key->borrower; unless_shared(key, region); region = region->parent) {
        struct place *place = is_still_visited(region, serial) ? place_at(thread, region) : NULL;
        if (place)
            place->tally->transient_allocations++;
    }

    for (size_t i = 0; i < OWNER_MAX_RANGES && (region = key->ranges[i]); i++) {
        struct place *place = place_at(thread, region);
        if (place && __atomic_load_n(&region->entry->open_ranges, __ATOMIC_RELAXED) > 0 &&
            began_before(&region->range_visit, serial))
            place->tally->transient_allocations++;
    }
}

void observe_release(struct shim_thread *thread, uint64_t tag, uint64_t bytes)
{
    const struct owner *owner = owner_of(tag);
    if (!owner)
        return;
    change_owned(owner, -UINT64_C(1), -bytes, window_is_open());
    if (thread && observing() && (tag & TAG_COUNTED) && window_is_open())
        count_transient(thread, &owner->key, tag & TAG_SERIAL_MASK);
}

void observe_free(struct shim_thread *thread, uint64_t tag, uint64_t ns, bool blocking)
{
    const struct work_item items[] = {
        {WORK_FREES, 1}, {WORK_MEMORY_NS, ns}, {WORK_IMPLICIT_SYNCS, blocking}};
    work_add(thread, items, sizeof items / sizeof *items);
    const struct owner *owner = owner_of(tag);
    if (owner && owner->key.stack && (tag & TAG_COUNTED)) {
        __atomic_fetch_add(&owner->key.stack->frees, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&owner->key.stack->total_ns, ns, __ATOMIC_RELAXED);
    }
}

static struct record_out_of_memory *failure_entry(void)
{
    struct record_out_of_memory *entry = __atomic_load_n(&owners.failure, __ATOMIC_ACQUIRE);
    if (entry)
        return entry;
    struct record_out_of_memory *made = recorder_alloc(sizeof *made);
    if (!made || !__atomic_compare_exchange_n(&owners.failure, &entry, made, false,
                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return entry;
    recorder_publish(made, RECORD_OUT_OF_MEMORY, offsetof(struct record_out_of_memory, count));
    return made;
}

static void copy_figure(uint64_t *to, const uint64_t *from)
{
    __atomic_store_n(to, __atomic_load_n(from, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
}

void observe_out_of_memory(struct shim_thread *thread, uint64_t bytes)
{
    struct record_out_of_memory *failure = failure_entry();
    if (!failure)
        return;
    uint32_t last_id = __atomic_load_n(&owners.last_id, __ATOMIC_RELAXED);
    for (uint32_t id = 1; id <= last_id; id++) {
        const struct owner *owner = id_map_get(&owners.by_id, id);
        if (owner) {
            copy_figure(&owner->entry->failure_blocks, &owner->entry->live_blocks);
            copy_figure(&owner->entry->failure_bytes, &owner->entry->live_bytes);
        }
    }
    struct owner_key key;
    describe_caller(thread, &key);
    __atomic_store_n(&failure->region, shown_region(&key), __ATOMIC_RELAXED);
    __atomic_store_n(&failure->stack, key.stack ? key.stack->id : 0, __ATOMIC_RELAXED);
    __atomic_store_n(&failure->requested_bytes, bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&failure->count, 1, __ATOMIC_RELAXED);
}

void memory_after_fork(void)
{
    owners = (struct owners){0};
}
