/* Open addressing with linear probing. A removal shifts later rows back: no tombstones. */
#include "core/hash_table.h"

#include <string.h>
#include <sys/mman.h>

#include "core/private.h"
#include "core/sys.h"

enum { FIRST_CAPACITY = 64, HUGE_PAGE_BYTES = 2 << 20 };

static uint64_t *row_at(const struct hash_table *table, size_t place)
{
    return (uint64_t *)(table->rows + place * table->row_bytes);
}

static size_t home_of(const struct hash_table *table, uint64_t key)
{
    size_t group =
        hash_table_mix(key & ~table->near_bits) >> (64 - __builtin_ctzll(table->capacity));
    return group ^ (key & table->near_bits) >> __builtin_ctzll(table->near_bits | 1ULL << 63);
}

/* The row with `key`, or the empty one in which it belongs. */
static uint64_t *probe(const struct hash_table *table, uint64_t key)
{
    for (size_t place = home_of(table, key);; place = (place + 1) & (table->capacity - 1)) {
        uint64_t *row = row_at(table, place);
        if (*row == key || *row == 0)
            return row;
    }
}

static bool grow(struct hash_table *table, size_t row_bytes)
{
    size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    struct hash_table larger = {private_map(capacity * row_bytes), row_bytes, table->count,
                                capacity, table->near_bits};
    if (!larger.rows)
        return false;
    /* Rows are hit at random, so with small pages nearly every search would miss the TLB. */
    if (capacity * row_bytes > HUGE_PAGE_BYTES)
        sys_call(SYS_madvise, (long)larger.rows, (long)(capacity * row_bytes), MADV_HUGEPAGE, 0);
    for (size_t place = 0; place < table->capacity; place++) {
        const uint64_t *row = row_at(table, place);
        if (*row)
            memcpy(probe(&larger, *row), row, row_bytes);
    }
    hash_table_free(table);
    *table = larger;
    return true;
}

/* Large enough that hash_table_add never makes it grow. */
static size_t capacity_for(size_t most_rows)
{
    size_t capacity = 2;
    while (capacity <= 2 * most_rows)
        capacity *= 2;
    return capacity;
}

size_t hash_table_bytes_for(size_t most_rows, size_t row_bytes)
{
    return capacity_for(most_rows) * row_bytes;
}

struct hash_table hash_table_in(void *memory, size_t most_rows, size_t row_bytes)
{
    return (struct hash_table){memory, row_bytes, .capacity = capacity_for(most_rows)};
}

void *hash_table_find(const struct hash_table *table, uint64_t key)
{
    uint64_t *row = table->count ? probe(table, key) : NULL;
    return row && *row ? row : NULL;
}

void *hash_table_add(struct hash_table *table, uint64_t key, size_t row_bytes)
{
    if (!key)
        return NULL;
    if (2 * table->count >= table->capacity && !grow(table, row_bytes))
        return hash_table_find(table, key);
    uint64_t *row = probe(table, key);
    table->count += *row == 0;
    *row = key;
    return row;
}

void hash_table_remove(struct hash_table *table, void *row)
{
    size_t mask = table->capacity - 1;
    size_t gap = (size_t)((char *)row - table->rows) / table->row_bytes;
    for (size_t place = (gap + 1) & mask; *row_at(table, place); place = (place + 1) & mask) {
        size_t home = home_of(table, *row_at(table, place));
        if (((place - home) & mask) >= ((place - gap) & mask)) {
            memcpy(row_at(table, gap), row_at(table, place), table->row_bytes);
            gap = place;
        }
    }
    memset(row_at(table, gap), 0, table->row_bytes);
    table->count--;
}

void hash_table_sweep(struct hash_table *table, bool (*doomed)(void *row, void *context),
                      void *context)
{
    for (size_t place = 0; place < table->capacity && table->count; place++)
        while (*row_at(table, place) && doomed(row_at(table, place), context))
            hash_table_remove(table, row_at(table, place));
}

void hash_table_free(struct hash_table *table)
{
    if (table->rows)
        private_unmap(table->rows, table->capacity * table->row_bytes);
    *table = (struct hash_table){0};
}
