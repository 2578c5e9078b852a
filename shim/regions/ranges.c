#include "regions/ranges.h"

#include <string.h>

#include "core/clock.h"
#include "core/hot.h"
#include "core/missed.h"
#include "core/window.h"
#include "regions/memory.h"
#include "regions/visits.h"
#include "trace/trace.h"

enum {
    SLOT_COUNT = 8192,
    MAX_OPEN = SLOT_COUNT / 2, /* so that a free slot is never far */
    ID_MASK = INT32_MAX,
    ID_REFUSED = ID_MASK,            /* of a range that was not recorded; ending it does nothing */
    ID_REFUSED_HOLDER = ID_MASK - 1, /* the same, but it holds the window open */
    ID_BUSY = ID_MASK - 2,
    BLOCK_RANGES = 32,
};

/* Range `id` is in slot id % SLOT_COUNT. Whoever swaps `id` to ID_BUSY owns the other fields. */
struct slot {
    uint32_t id;
    struct region *region;
    uint64_t start_ticks;
    uint64_t start_reading;
    uint64_t partner;
};

HOT_DATA uint32_t ranges_open;

/* Open ranges, by blocks of their regions' numbers: a launch looks only into blocks with some. */
static uint32_t open_in_block[MAX_RANGE_NAMES / BLOCK_RANGES];
static uint32_t refused_holders;

static struct slot *slots;
static uint32_t last_id;
static uint32_t last_id_of_parent; /* after a fork: ends of ids up to this are ignored */

/* Where open ranges count from, after a reset. */
static uint64_t restart_ticks;
static uint64_t restart_reading;

static bool slot_claim(struct slot *slot, uint32_t id)
{
    return __atomic_compare_exchange_n(&slot->id, &id, ID_BUSY, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static uint32_t claim_free_slot(struct slot *all)
{
    for (;;) {
        uint32_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED) & ID_MASK;
        if (id != 0 && id < ID_BUSY && slot_claim(&all[id % SLOT_COUNT], 0))
            return id;
    }
}

static void time_setup_from(struct visit *visit, uint64_t reading)
{
    __atomic_store_n(&visit->start_ticks, reading, __ATOMIC_RELAXED);
    __atomic_store_n(&visit->copy_ns, 0, __ATOMIC_RELAXED);
}

static void begin_visit(struct visit *visit, uint64_t reading)
{
    time_setup_from(visit, reading);
    __atomic_store_n(&visit->first_serial, memory_next_serial(), __ATOMIC_RELAXED);
    __atomic_store_n(&visit->launched, false, __ATOMIC_RELAXED);
}

static uint32_t *block_of(uint32_t range)
{
    return &open_in_block[(range - 1) / BLOCK_RANGES];
}

static uint64_t refuse(const struct label *label)
{
    if (!label->opens_window || !thread_self)
        return ID_REFUSED;
    __atomic_fetch_add(&refused_holders, 1, __ATOMIC_RELAXED);
    window_hold();
    return ID_REFUSED_HOLDER;
}

static void end_refused_holder(void)
{
    uint32_t count = __atomic_load_n(&refused_holders, __ATOMIC_RELAXED);
    while (count && !__atomic_compare_exchange_n(&refused_holders, &count, count - 1, true,
                                                 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    if (count)
        window_release();
}

uint64_t range_start(const struct label *domain, const struct label *label, uint64_t partner)
{
    struct region *region =
        thread_current() ? region_child(NULL, label, domain, REGION_RANGE) : NULL;
    struct slot *all = region ? alloc_once(&slots, SLOT_COUNT * sizeof *slots) : NULL;
    if (!all)
        return refuse(label);
    if (!id_take(&ranges_open, MAX_OPEN + 1)) {
        missed_add(RECORD_MISSED_COUNTS, "ranges started while 4,096 were open", 1);
        return refuse(label);
    }
    if (label->opens_window)
        window_hold();

    uint32_t id = claim_free_slot(all);
    struct slot *slot = &all[id % SLOT_COUNT];
    slot->region = region;
    slot->partner = partner;
    slot->start_ticks = clock_ticks();
    slot->start_reading = window_reading(window_load(), slot->start_ticks);
    __atomic_fetch_add(block_of(region->range), 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&region->entry->open_start_sum, slot->start_reading, __ATOMIC_RELAXED);
    if (__atomic_fetch_add(&region->entry->open_ranges, 1, __ATOMIC_RELAXED) == 0)
        begin_visit(&region->range_visit, slot->start_reading);
    __atomic_store_n(&slot->id, id, __ATOMIC_RELEASE);
    return id;
}

static struct slot *claim_open_slot(uint64_t id)
{
    struct slot *all = __atomic_load_n(&slots, __ATOMIC_ACQUIRE);
    if (!all || id == 0 || id >= ID_BUSY)
        return NULL;
    struct slot *slot = &all[id % SLOT_COUNT];
    return slot_claim(slot, (uint32_t)id) ? slot : NULL;
}

static void close_range(struct shim_thread *thread, const struct slot *slot)
{
    struct record_region *entry = slot->region->entry;
    uint64_t ticks = clock_ticks();
    uint64_t window = window_load();
    uint64_t start = slot->start_reading;
    if (slot->start_ticks < __atomic_load_n(&restart_ticks, __ATOMIC_RELAXED))
        start = __atomic_load_n(&restart_reading, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&entry->open_ranges, 1, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&entry->open_start_sum, start, __ATOMIC_RELAXED);
    __atomic_fetch_sub(block_of(slot->region->range), 1, __ATOMIC_RELAXED);

    uint64_t reading = window_reading(window, ticks);
    uint64_t inside_ticks = window_ticks_between(start, reading);
    struct place *place = place_at(thread, slot->region);
    if (place && (inside_ticks > 0 || window_word_is_open(window)))
        visit_count_ended(thread, place, reading, inside_ticks);
    trace_span(thread, TRACE_RANGE, entry->name, slot->start_ticks, ticks, 0);
    if (slot->region->label->opens_window)
        window_release();
}

uint64_t range_end(uint64_t id)
{
    if (id == ID_REFUSED_HOLDER) {
        end_refused_holder();
        return 0;
    }
    bool is_parents = id > 0 && id <= last_id_of_parent && !thread_self;
    struct shim_thread *thread = id == ID_REFUSED || is_parents ? NULL : thread_current();
    if (!thread)
        return 0;
    struct slot *slot = claim_open_slot(id);
    if (!slot) {
        if (id == 0 || id > last_id_of_parent)
            missed_add(RECORD_MISSED_DETAIL, "range ends with no start", 1);
        return 0;
    }
    uint64_t partner = slot->partner;
    close_range(thread, slot);
    __atomic_store_n(&slot->id, 0, __ATOMIC_RELEASE);
    __atomic_fetch_sub(&ranges_open, 1, __ATOMIC_RELAXED);
    return partner;
}

struct region *range_search_open(uint32_t *index)
{
    while (*index < region_range_count()) {
        if (!__atomic_load_n(block_of(*index + 1), __ATOMIC_RELAXED)) {
            *index += BLOCK_RANGES - *index % BLOCK_RANGES;
            continue;
        }
        struct region *region = region_range_at(++*index);
        if (region && __atomic_load_n(&region->entry->open_ranges, __ATOMIC_RELAXED) > 0)
            return region;
    }
    return NULL;
}

void ranges_restart(void)
{
    uint64_t ticks = clock_ticks();
    uint64_t reading = window_reading(window_load(), ticks);
    __atomic_store_n(&restart_reading, reading, __ATOMIC_RELAXED);
    __atomic_store_n(&restart_ticks, ticks, __ATOMIC_RELAXED);
    for (uint32_t index = 1; index <= region_range_count(); index++) {
        struct region *region = region_range_at(index);
        if (!region)
            continue;
        uint64_t open = __atomic_load_n(&region->entry->open_ranges, __ATOMIC_RELAXED);
        __atomic_store_n(&region->entry->open_start_sum, open * reading, __ATOMIC_RELAXED);
        time_setup_from(&region->range_visit, reading);
    }
}

void ranges_after_fork(void)
{
    slots = NULL;
    if (ranges_open)
        memset(open_in_block, 0, sizeof open_in_block);
    ranges_open = 0;
    refused_holders = 0;
    restart_ticks = 0;
    last_id_of_parent = last_id & ID_MASK;
}
