#include <criterion/criterion.h>

#include "cuda/launch/slots.h"

static bool starts_at_the_last_place(uint64_t key)
{
    return hash_table_mix(key) >> 53 == 2047;
}

Test(slots, keys_that_all_collide_at_the_end_survive_growth_and_go_with_a_clearing)
{
    enum { KEYS = 512 };
    static struct slots slots;
    uint64_t keys[KEYS], key = 0;
    slots_clear(&slots);
    cr_assert_null(slot_find(&slots, slot_key(NULL, 1)));
    for (int i = 0; i < KEYS; i++) {
        while (!starts_at_the_last_place(++key))
            continue;
        keys[i] = key;
        slot_get(&slots, key)->countdown = i + 1;
    }
    for (int i = 0; i < KEYS; i++)
        cr_assert_eq(slot_find(&slots, keys[i])->countdown, i + 1);
    cr_assert_null(slot_find(&slots, key + 1));
    slots_clear(&slots);
    for (int i = 0; i < KEYS; i++)
        cr_assert_eq(slot_get(&slots, keys[i])->countdown, 0);
}

Test(slots, a_key_tells_handles_and_sizes_apart)
{
    static const char handles[2];
    cr_expect_eq(slot_key(handles, 64), slot_key(handles, 127));
    cr_expect_neq(slot_key(handles, 127), slot_key(handles, 128));
    cr_expect_neq(slot_key(handles, UINT32_MAX), slot_key(handles + 1, 1));
    cr_expect(size_class_of(0) == 1 && size_class_of(2) == 2 && size_class_of(UINT32_MAX) == 32);
}
