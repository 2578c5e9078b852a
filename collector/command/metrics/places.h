/* The bound on the series: which groups may have a place, and which retire to make room. */
#ifndef COMMAND_METRICS_PLACES_H
#define COMMAND_METRICS_PLACES_H

#include "command/metrics/groups.h"

struct metric_places {
    struct metric_groups *groups;
    int64_t now_s;
    struct index counts;
    struct list idle[GROUP_KINDS][LEVEL_ALL]; /* of struct group, the longest idle first */
};

/* How strong a claim to a place is. */
enum place_claim {
    CLAIM_AHEAD, /* it has only zeroes, which would let Prometheus see its first rise */
    CLAIM_PAST,  /* it has only gauges of processes that have ended */
    CLAIM_USED,
    CLAIM_HOT,
};

/* Call it once the groups that are in use have been marked so. */
struct metric_places places_count(struct metric_groups *groups, int64_t now_s);

/* Whether a group like `wanted` may be added. Idle ones may retire for it. */
bool places_make_room(struct metric_places *places, const struct group *wanted,
                      enum place_claim claim);

/* `was_retired` if the group comes back. */
void places_take(struct metric_places *places, const struct group *group, bool was_retired);

#endif
