/* Items that are filed under hashes. */
#ifndef COMMAND_GATE_GROUPS_H
#define COMMAND_GATE_GROUPS_H

#include "base/list.h"

/* All zeroes is empty. */
struct groups {
    struct list all; /* of struct list, in the order of their first items */
    struct index by_hash;
};

void groups_add(struct pool *pool, struct groups *groups, uint64_t hash, void *item);

#endif
