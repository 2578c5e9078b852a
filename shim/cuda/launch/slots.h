/*
 * A thread's launch slots. A slot caches what a quick launch needs for one kernel handle and size
 * class: its tally (timing/tallies.h), and when that tally next needs more than a count.
 */
#ifndef SHIM_CUDA_LAUNCH_SLOTS_H
#define SHIM_CUDA_LAUNCH_SLOTS_H

#include <stddef.h>

#include "core/hash_table.h"
#include "record/cuda.h"

struct launch_slot {
    uint64_t key; /* see slot_key */
    struct record_cuda_tally *tally;
    /*
     * A launch into one of `queues` (a bit each) at `stamp` need not update the tally's backlog.
     * For queues and stamps, see driver/queues.h.
     */
    uint64_t queues;
    uint32_t stamp;    /* the low 32 bits */
    int32_t countdown; /* quick launches left before one is considered for device timing */
};

/*
 * Slots are stored in order of first launch, which a program's next iteration tends to repeat. So
 * they are read sequentially, and only the small hash index is accessed at random.
 */
struct slots {
    struct launch_slot *all; /* the first is always empty */
    uint32_t *places;        /* open addressing: byte offsets into `all` */
    uint32_t shift;          /* hash >> shift indexes `places` */
    uint32_t ahead_bytes;    /* see slot_prefetch */
    uint32_t count;
    uint32_t capacity;
};

/* A launch's size class: the bit length of its block count, 1 to 32. Each is sampled separately. */
static inline unsigned size_class_of(uint32_t blocks)
{
    return (31 ^ (unsigned)__builtin_clz(blocks | 1)) + 1;
}

/* A handle is an address, so its top bits are free. Never 0. */
static inline uint64_t slot_key(const void *handle, uint32_t blocks)
{
    return ((uintptr_t)handle << 6) + size_class_of(blocks);
}

static inline uint32_t *slot_home(const struct slots *slots, uint64_t key)
{
    return &slots->places[hash_table_mix(key) >> slots->shift];
}

/* NULL if there is none. slots_clear must have initialised the table. */
static inline struct launch_slot *slot_find(const struct slots *slots, uint64_t key)
{
    for (const uint32_t *place = slot_home(slots, key);; place++) {
        struct launch_slot *slot = (struct launch_slot *)((char *)slots->all + *place);
        if (__builtin_expect(slot->key == key, 1))
            return slot;
        if (!slot->key)
            return NULL;
    }
}

/*
 * Between two launches of a kernel, a framework runs enough code to push its tally out of the
 * caches. This loads it during the driver's call. Among thousands of kernels the misses go to
 * memory, so there it loads the tally that will probably be needed a few launches later.
 */
static inline void slot_prefetch(const struct slots *slots, const struct launch_slot *slot)
{
    slot = (const struct launch_slot *)((const char *)slot + slots->ahead_bytes);
    uintptr_t tally = (uintptr_t)slot->tally;
    __builtin_prefetch((void *)tally, 1);
    __builtin_prefetch((void *)(tally + offsetof(struct record_cuda_tally, buckets)), 1);
    __builtin_prefetch((void *)(tally + offsetof(struct record_cuda_tally, backlog)), 1);
}

/*
 * A framework pushes a line out of every cache within a few launches, and finding a slot takes two
 * loads in a row. So a small table is read again in every two launches; `turn` counts them. Lines
 * that are only prefetched are the first to go, so that would not help.
 */
static inline void slots_keep_warm(const struct slots *slots, uint32_t turn)
{
    enum { MOST_SLOTS = 128, LINE_BYTES = 64 };
    if (slots->capacity > MOST_SLOTS)
        return;
    const char *line = turn & 1 ? (const char *)slots->all : (const char *)slots->places;
    const char *end = turn & 1 ? (const char *)(slots->all + slots->count + 1)
                               : (const char *)(slots->places + (UINT64_MAX >> slots->shift));
    for (; line < end; line += LINE_BYTES)
        (void)*(const volatile char *)line;
}

/* Adds it if need be, which may move the others. NULL if there is no memory. */
struct launch_slot *slot_get(struct slots *slots, uint64_t key);

void slots_clear(struct slots *slots);

#endif
