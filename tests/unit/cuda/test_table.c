#include <criterion/criterion.h>
#include <stdlib.h>

#include "core/hash_table.h"

struct row {
    uint64_t key;
    uint64_t value;
};

static bool is_odd(void *row, void *removed)
{
    bool odd = ((struct row *)row)->value % 2;
    *(size_t *)removed += odd;
    return odd;
}

Test(table, agrees_with_an_array_through_random_changes)
{
    enum { KEYS = 3000, STEPS = 200000 };
    static uint64_t values[KEYS];
    struct hash_table table = {0};
    unsigned seed = 1;
    size_t count = 0, wrong = 0;
    for (uint64_t step = 1; step <= STEPS; step++) {
        size_t index = (size_t)rand_r(&seed) % KEYS;
        uint64_t key = (index + 1) << 21;
        struct row *row = hash_table_find(&table, key);
        wrong += (row ? row->value : 0) != values[index];
        count += row ? -1 : 1;
        values[index] = row ? 0 : step;
        if (row)
            hash_table_remove(&table, row);
        else
            ((struct row *)hash_table_add(&table, key, sizeof *row))->value += step;
        if (step % 10000)
            continue;
        size_t removed = 0;
        hash_table_sweep(&table, is_odd, &removed);
        count -= removed;
        for (size_t i = 0; i < KEYS; i++)
            values[i] = values[i] % 2 ? 0 : values[i];
    }
    cr_assert_eq(wrong, 0);
    cr_assert_eq(table.count, count);
    cr_assert_leq(table.capacity, 4 * KEYS, "churn must not make it grow");
    hash_table_free(&table);
}

Test(table, has_no_row_for_key_zero)
{
    struct hash_table table = {0};
    cr_assert_null(hash_table_add(&table, 0, sizeof(struct row)));
    cr_assert_not_null(hash_table_add(&table, 1, sizeof(struct row)));
    cr_assert_null(hash_table_find(&table, 0));
    hash_table_free(&table);
}
