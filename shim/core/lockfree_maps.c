#include "core/lockfree_maps.h"

#include <string.h>

#include "base/hash.h"
#include "core/private.h"

/* A trie on the hash, two bits at a level, with an item at every node. */
struct intern_item {
    struct intern_item *children[4];
    uint64_t hash;
    void *value;
    size_t length;
    char key[];
};

static bool holds(const struct intern_item *item, uint64_t hash, const void *key, size_t length)
{
    return item->hash == hash && item->length == length && memcmp(item->key, key, length) == 0;
}

void *intern_find(const struct intern_table *table, const void *key, size_t length)
{
    uint64_t hash = hash_bytes(0, key, length);
    const struct intern_item *item = __atomic_load_n(&table->root, __ATOMIC_ACQUIRE);
    for (uint64_t route = hash; item && !holds(item, hash, key, length); route >>= 2)
        item = __atomic_load_n(&item->children[route & 3], __ATOMIC_ACQUIRE);
    return item ? item->value : NULL;
}

void *intern_add(struct intern_table *table, const void *key, size_t length, void *value)
{
    struct intern_item *made = private_alloc(sizeof *made + length);
    if (!made)
        return NULL;
    *made =
        (struct intern_item){.hash = hash_bytes(0, key, length), .value = value, .length = length};
    memcpy(made->key, key, length);

    struct intern_item **link = &table->root;
    for (uint64_t route = made->hash;; route >>= 2) {
        struct intern_item *item = NULL;
        /* Release: the item and its value are whole before they can be found. */
        if (__atomic_compare_exchange_n(link, &item, made, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return value;
        if (holds(item, made->hash, key, length))
            return item->value;
        link = &item->children[route & 3];
    }
}

void *alloc_once(void *slot, size_t bytes)
{
    void *memory = __atomic_load_n((void **)slot, __ATOMIC_ACQUIRE);
    if (memory)
        return memory;
    void *made = private_alloc(bytes);
    return __atomic_compare_exchange_n((void **)slot, &memory, made, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? made
               : memory;
}

bool id_map_set(struct id_map *map, uint32_t id, void *value)
{
    const size_t bytes = ID_MAP_FANOUT * sizeof(void *);
    void ***pages = alloc_once(&map->pages, bytes);
    void **page = pages ? alloc_once(&pages[id / ID_MAP_FANOUT], bytes) : NULL;
    if (page)
        __atomic_store_n(&page[id % ID_MAP_FANOUT], value, __ATOMIC_RELEASE);
    return page != NULL;
}

uint32_t id_take(uint32_t *last, uint32_t limit)
{
    uint32_t id = __atomic_load_n(last, __ATOMIC_RELAXED);
    do {
        if (id + 1 >= limit)
            return 0;
    } while (
        !__atomic_compare_exchange_n(last, &id, id + 1, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return id + 1;
}
