#include "base/list.h"

#include <string.h>

#include "base/hash.h"

struct index_slot {
    uint64_t hash;
    void *item; /* NULL in a free slot */
};

void list_append(struct pool *pool, struct list *list, void *item)
{
    if (list->count >= list->capacity) {
        size_t capacity = list->count ? list->count * 2 : 4;
        void **items = pool_array(pool, capacity, sizeof *items);
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
}

static void merge_sort(void **items, size_t count, void **spare,
                       int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(items, half, spare, compare);
    merge_sort(items + half, count - half, spare, compare);
    if (compare(items[half - 1], items[half]) <= 0)
        return;
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half; left < half;) {
        void **next = &items[left + right - half];
        bool right_first = right < count && compare(spare[left], items[right]) > 0;
        *next = right_first ? items[right++] : spare[left++];
    }
}

void list_sort(struct pool *pool, struct list *list, int (*compare)(const void *, const void *))
{
    if (list->count > 1)
        merge_sort(list->items, list->count, pool_array(pool, list->count / 2, sizeof(void *)),
                   compare);
}

/* The hash is mixed again, since a caller's may be a plain number. */
static size_t first_slot(const struct index *index, uint64_t hash)
{
    return hash_number(hash_number(0, hash), 0) & (index->capacity - 1);
}

void *index_find(const struct index *index, uint64_t hash,
                 bool (*matches)(const void *item, const void *key), const void *key)
{
    if (index->count == 0)
        return NULL;
    for (size_t i = first_slot(index, hash);; i = (i + 1) & (index->capacity - 1)) {
        const struct index_slot *slot = &index->slots[i];
        if (!slot->item || (slot->hash == hash && (!matches || matches(slot->item, key))))
            return slot->item;
    }
}

static void place(struct index *index, struct index_slot slot)
{
    size_t i = first_slot(index, slot.hash);
    while (index->slots[i].item)
        i = (i + 1) & (index->capacity - 1);
    index->slots[i] = slot;
    index->count++;
}

void index_add(struct pool *pool, struct index *index, uint64_t hash, void *item)
{
    if (index->count * 2 >= index->capacity) {
        struct index larger = {.capacity = index->capacity ? index->capacity * 2 : 16};
        larger.slots = pool_array(pool, larger.capacity, sizeof *larger.slots);
        for (size_t i = 0; i < index->capacity; i++)
            if (index->slots[i].item)
                place(&larger, index->slots[i]);
        *index = larger;
    }
    place(index, (struct index_slot){hash, item});
}
