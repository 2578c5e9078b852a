#include "command/metrics/party.h"

#include <string.h>

#include "base/hash.h"

struct metric_party *party_of(const struct cast *cast, int64_t process)
{
    return profile_process(cast->profile, process) ? cast->parties[process] : NULL;
}

int64_t *party_enter(struct metric_party *party, enum group_kind kind, const struct metric_gpu *gpu,
                     const struct metric_subject *subject)
{
    return metric_groups_enter(
        party->groups, (struct metric_name){kind, &party->owner, gpu, subject}, party->is_living);
}

uint64_t figure_key(enum group_kind kind, size_t value, uint64_t which)
{
    return hash_number(hash_number(hash_number(0, kind + 1U), value), which);
}

void party_join(struct pool *pool, struct metric_party **joint, struct metric_party *party)
{
    if (!party || !*joint || party == *joint) {
        *joint = party ? party : *joint;
        return;
    }
    struct metric_party sum = **joint;
    if (strcmp(sum.owner.program, party->owner.program) != 0)
        sum.owner.program = METRICS_SEVERAL;
    if (strcmp(sum.owner.user, party->owner.user) != 0)
        sum.owner = (struct metric_owner){sum.owner.program, METRICS_SEVERAL, .uid = PROFILE_NULL};
    sum.is_living |= party->is_living;
    sum.is_final &= party->is_final;
    *joint = pool_alloc(pool, sizeof sum);
    **joint = sum;
}
