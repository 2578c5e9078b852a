/* Whose figures are being counted, and the parts of a profile that give them. */
#ifndef COMMAND_METRICS_PARTY_H
#define COMMAND_METRICS_PARTY_H

#include "command/metrics/groups.h"
#include "command/metrics/marks.h"
#include "command/os/clock.h"
#include "report/labels/gpus.h"
#include "report/labels/jobs.h"

/* A process; or all that a figure of a saved profile is the sum of. */
struct metric_party {
    struct metric_owner owner;
    struct metric_groups *groups;
    struct marks *marks; /* NULL in a profile */
    bool is_living;
    bool is_final;    /* its figures will not change */
    struct list gpus; /* of struct metric_gpu */

    /* Of a record: VRAM polling that only the other records can show to be a wait. */
    struct profile_doubt *doubt;
    int64_t vram_wait_ns; /* with that */
};

/* One round's. */
struct counting {
    struct pool *pool;
    int64_t now_epoch_ns;
    struct index subjects; /* kernels and regions */
    struct list lives;     /* see lives.h */
    struct list stays;
};

/* A profile with a party for each process whose figures count; NULL for the others. */
struct cast {
    struct counting *counting;
    const struct profile *profile;
    struct metric_party **parties; /* by process id */
};

struct metric_party *party_of(const struct cast *cast, int64_t process);

/* The values of a new entry: see metric_groups_enter. */
int64_t *party_enter(struct metric_party *party, enum group_kind kind, const struct metric_gpu *gpu,
                     const struct metric_subject *subject);

/* The key of a figure's mark. `which` tells apart those of one family. */
uint64_t figure_key(enum group_kind kind, size_t value, uint64_t which);

/*
 * Makes `*joint`, which starts as NULL, the party of a sum that `party` is part of. It has the
 * labels that all of them share, and METRICS_SEVERAL for the others. A NULL `party` changes
 * nothing.
 */
void party_join(struct pool *pool, struct metric_party **joint, struct metric_party *party);

#endif
