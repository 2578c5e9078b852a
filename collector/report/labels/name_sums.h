/* Sums by name, for views that group what the profile keeps apart. */
#ifndef REPORT_LABELS_NAME_SUMS_H
#define REPORT_LABELS_NAME_SUMS_H

#include "base/list.h"

struct tally_entry {
    const char *name;
    int64_t sum;
    struct list items; /* those filed under it */
};

/* Start one as `struct tally tally = {.pool = pool}`. */
struct tally {
    struct pool *pool;
    struct list entries; /* of struct tally_entry, in the order of their first use */
    struct index by_name;
};

/* `name` must last as long as the tally. */
struct tally_entry *tally_add(struct tally *tally, const char *name, int64_t amount);

/* As tally_add, and keeps `item` with the entry. */
void tally_file(struct tally *tally, const char *name, int64_t amount, void *item);

/* NULL if the name was never added. */
struct tally_entry *tally_find(const struct tally *tally, const char *name);

/* Puts the largest sum first. */
void tally_sort(struct tally *tally);

/* For list_sort: the larger number comes first. */
static inline int larger_first(int64_t a, int64_t b)
{
    return (a < b) - (a > b);
}

#endif
