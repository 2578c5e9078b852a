/* A hash table in the shim's private memory. It holds no lock of its own. */
#ifndef SHIM_CORE_HASH_TABLE_H
#define SHIM_CORE_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * All zeroes is empty. A row is a struct of the user's that begins with a uint64_t key, which is
 * never 0. Adding or removing a row may move the others.
 */
struct hash_table {
    char *rows;
    size_t row_bytes;
    size_t count;
    size_t capacity; /* a power of two, at least twice the count */
    /* Keys that differ only in these adjacent bits get neighbouring rows. Set it while empty. */
    uint64_t near_bits;
};

/* A multiplicative hash: use its high bits, which are the best mixed. */
static inline uint64_t hash_table_mix(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

/*
 * A table in the caller's zeroed memory, whose size hash_table_bytes_for gives. It makes no system
 * call. It must never hold more than `most_rows`, nor be given to hash_table_free.
 */
struct hash_table hash_table_in(void *memory, size_t most_rows, size_t row_bytes);
size_t hash_table_bytes_for(size_t most_rows, size_t row_bytes);

void *hash_table_find(const struct hash_table *table, uint64_t key);

/* The row with `key`, zeroed if it is new. NULL for key 0, and if there is no memory. */
void *hash_table_add(struct hash_table *table, uint64_t key, size_t row_bytes);

void hash_table_remove(struct hash_table *table, void *row);

/* Removes the rows that `doomed` accepts. It may be asked again about one that it kept. */
void hash_table_sweep(struct hash_table *table, bool (*doomed)(void *row, void *context),
                      void *context);

void hash_table_free(struct hash_table *table);

#endif
