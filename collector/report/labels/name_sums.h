/* A map from names to sums, for views that group a profile's items by name. */
#ifndef REPORT_LABELS_NAME_SUMS_H
#define REPORT_LABELS_NAME_SUMS_H

#include "base/list.h"

struct name_sum {
    const char *name;
    int64_t sum;
    struct list items; /* what name_sums_file added under this name */
};

/* Start one as `struct name_sums sums = {.pool = pool}`. */
struct name_sums {
    struct pool *pool;
    struct list entries; /* of struct name_sum, in the order of their first use */
    struct index by_name;
};

/* `name` must last as long as the sums. */
struct name_sum *name_sums_add(struct name_sums *sums, const char *name, int64_t amount);

/* As name_sums_add, and keeps `item` with the entry. */
void name_sums_file(struct name_sums *sums, const char *name, int64_t amount, void *item);

/* NULL if the name was never added. */
struct name_sum *name_sums_find(const struct name_sums *sums, const char *name);

/* Puts the largest sum first. */
void name_sums_sort(struct name_sums *sums);

#endif
