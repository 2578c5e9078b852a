#include "cuda/launch/slots.h"

#include <string.h>

#include "core/private.h"

enum { FIRST_CAPACITY = 64, MAX_CAPACITY = 1 << 25, PLACES_PER_SLOT = 4 };

/* In a table of more than MANY_SLOTS, slot_prefetch looks this far ahead. */
enum { MANY_SLOTS = 1024, SLOTS_AHEAD = 3 };

/* The table of a thread that has no slots yet, so that slot_find needs no test for that. */
static const struct launch_slot no_slot;
static const uint32_t no_places[2];

/* One empty slot comes first, and SLOTS_AHEAD more follow for slot_prefetch to read. */
static size_t slot_bytes(size_t capacity)
{
    return (1 + capacity + SLOTS_AHEAD) * sizeof(struct launch_slot);
}

/* Probing does not wrap round, so `places` has `capacity` extra items at its end. */
static size_t table_bytes(size_t capacity)
{
    return slot_bytes(capacity) + (PLACES_PER_SLOT + 1) * capacity * sizeof(uint32_t);
}

static struct launch_slot *append(struct slots *slots, struct launch_slot slot)
{
    uint32_t *place = slot_home(slots, slot.key);
    while (*place)
        place++;
    struct launch_slot *added = &slots->all[++slots->count];
    *place = (uint32_t)(slots->count * sizeof slot);
    *added = slot;
    return added;
}

static bool grow(struct slots *slots)
{
    uint32_t capacity = slots->capacity ? 2 * slots->capacity : FIRST_CAPACITY;
    char *memory = capacity <= MAX_CAPACITY ? private_map(table_bytes(capacity)) : NULL;
    if (!memory)
        return false;
    struct slots larger = {.all = (struct launch_slot *)memory,
                           .places = (uint32_t *)(memory + slot_bytes(capacity)),
                           .shift = 64 - (unsigned)__builtin_ctz(PLACES_PER_SLOT * capacity),
                           .ahead_bytes = capacity > MANY_SLOTS ? SLOTS_AHEAD * sizeof no_slot : 0,
                           .capacity = capacity};
    for (size_t i = 1; i <= slots->count; i++)
        append(&larger, slots->all[i]);
    if (slots->capacity)
        private_unmap(slots->all, table_bytes(slots->capacity));
    *slots = larger;
    return true;
}

struct launch_slot *slot_get(struct slots *slots, uint64_t key)
{
    struct launch_slot *slot = slots->count ? slot_find(slots, key) : NULL;
    if (slot)
        return slot;
    if (slots->count == slots->capacity && !grow(slots))
        return NULL;
    return append(slots, (struct launch_slot){.key = key});
}

void slots_clear(struct slots *slots)
{
    if (slots->count)
        memset(slots->all, 0, table_bytes(slots->capacity));
    slots->count = 0;
    if (!slots->capacity)
        *slots = (struct slots){(struct launch_slot *)&no_slot, (uint32_t *)no_places, .shift = 63};
}
