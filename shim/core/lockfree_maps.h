/* Lock-free maps that only grow. All zeroes is empty. Their memory is never given back. */
#ifndef SHIM_CORE_LOCKFREE_MAPS_H
#define SHIM_CORE_LOCKFREE_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From a string of bytes to a pointer. */
struct intern_table {
    struct intern_item *root;
};

void *intern_find(const struct intern_table *table, const void *key, size_t length);

/* Returns the value that the key now has: another thread's, if that came first. NULL: no memory. */
void *intern_add(struct intern_table *table, const void *key, size_t length, void *value);

enum { ID_MAP_FANOUT = 256, ID_MAP_LIMIT = ID_MAP_FANOUT * ID_MAP_FANOUT };

/* From a number below ID_MAP_LIMIT to a pointer. */
struct id_map {
    void ***pages;
};

/* Acquire, to pair with id_map_set: what a value points to is whole before it can be found. */
static inline void *id_map_get(const struct id_map *map, uint32_t id)
{
    void ***pages = __atomic_load_n(&map->pages, __ATOMIC_ACQUIRE);
    void **page = pages ? __atomic_load_n(&pages[id / ID_MAP_FANOUT], __ATOMIC_ACQUIRE) : NULL;
    return page ? __atomic_load_n(&page[id % ID_MAP_FANOUT], __ATOMIC_ACQUIRE) : NULL;
}

bool id_map_set(struct id_map *map, uint32_t id, void *value);

/* The next number from 1 to `limit` - 1, or 0 when they are used up. */
uint32_t id_take(uint32_t *last, uint32_t limit);

/* Fills `*slot` with zeroed memory, unless another thread has. Returns what it holds. */
void *alloc_once(void *slot, size_t bytes);

#endif
