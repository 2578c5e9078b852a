/* Divides one wait for memory among those who had some, by their bytes at each instant. Pure. */
#ifndef REPORT_MERGE_MEMORY_DIVISION_H
#define REPORT_MERGE_MEMORY_DIVISION_H

#include "report/profile/shape.h"

/* Who is charged: a process, or a reason why none is known. */
struct party {
    int64_t holder;
    const char *reason;
    const char *device_uuid;
};

struct share {
    struct party party;
    int64_t ns;
    int64_t overslept_ns; /* the part of that in which the memory was free already */
};

/* A part of the wait, and its largest holder. */
struct piece {
    int64_t start_ns;
    int64_t end_ns;
    const struct party *party;
};

struct division {
    struct pool *pool;
    int64_t start_ns;
    int64_t end_ns;
    int64_t poll_ns;
    bool is_unfinished;  /* it did not end by getting the memory */
    struct party nobody; /* is charged while no stake is held */

    struct list shares; /* of struct share: they add up to the wait */
    struct list pieces; /* of struct piece, in order: so do they */

    struct list changes;
    struct index accounts;
};

/*
 * Stakes of up to HANDOVER_NS before the wait matter too. A party's memory adds up, and so do its
 * reservations; it is charged for the larger of the two.
 */
void division_add_stake(struct division *division, struct party party, int64_t start_ns,
                        int64_t end_ns, int64_t bytes, bool is_reservation);

/* Completes `shares` and `pieces`. */
void division_settle(struct division *division);

#endif
