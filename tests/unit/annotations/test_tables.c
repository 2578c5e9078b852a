#include <criterion/criterion.h>
#include <pthread.h>

#include "core/lockfree_maps.h"

enum { KEYS = 5000, THREADS = 4 };

static struct intern_table table;
static void *answers[THREADS][KEYS];

static void *add_all(void *row)
{
    void **own = row;
    for (uint32_t key = 0; key < KEYS; key++)
        own[key] = intern_add(&table, &key, sizeof key, &own[key]);
    return NULL;
}

Test(intern, racing_threads_agree_on_each_value)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add_all, answers[i]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    size_t disagreements = 0;
    for (uint32_t key = 0; key < KEYS; key++)
        for (size_t i = 0; i < THREADS; i++)
            disagreements +=
                !answers[i][key] || answers[i][key] != intern_find(&table, &key, sizeof key);
    cr_expect_eq(disagreements, 0);
    cr_expect_null(intern_find(&table, &(uint32_t){KEYS}, sizeof(uint32_t)));
    cr_expect_null(intern_find(&table, "", 0));
}

Test(id_map, holds_the_first_and_last_ids)
{
    struct id_map map = {0};
    cr_expect_null(id_map_get(&map, 0));
    cr_assert(id_map_set(&map, 0, &map) && id_map_set(&map, ID_MAP_LIMIT - 1, &table));
    cr_expect_eq(id_map_get(&map, 0), &map);
    cr_expect_eq(id_map_get(&map, ID_MAP_LIMIT - 1), &table);
    cr_expect_null(id_map_get(&map, ID_MAP_FANOUT));
}

Test(id_take, stops_below_the_limit)
{
    uint32_t last = 0;
    cr_expect_eq(id_take(&last, 3), 1);
    cr_expect_eq(id_take(&last, 3), 2);
    cr_expect_eq(id_take(&last, 3), 0);
    cr_expect_eq(last, 2);
}
