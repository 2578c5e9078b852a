/* A growing list of pointers in a pool, and a hash index. All zeroes is empty, for both. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/pool.h"

struct index {
    struct index_slot *slots;
    size_t count;
    size_t capacity;
};

struct list {
    void **items;
    size_t count;
    size_t capacity;
    struct index by_key; /* kept by shape_add, for shapes that have keys */
};

void list_append(struct pool *pool, struct list *list, void *item);

/* Stable, and safe in a signal handler, which qsort is not. `compare` gets the items themselves. */
void list_sort(struct pool *pool, struct list *list, int (*compare)(const void *, const void *));

/* The item under `hash` that `matches` accepts, or NULL. With no `matches`, the hash is the key. */
void *index_find(const struct index *index, uint64_t hash,
                 bool (*matches)(const void *item, const void *key), const void *key);
void index_add(struct pool *pool, struct index *index, uint64_t hash, void *item);

#endif
