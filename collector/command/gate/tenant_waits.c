#include "command/gate/tenant_waits.h"

#include <string.h>

/* Someone had a lock that was waited for. If the timeline has all of the job's holds, it was not.
 */
static bool shows_a_tenant(const struct profile *profile, const struct profile_wait *wait)
{
    return wait_evidence(profile, wait) != EVIDENCE_NONE ||
           (strcmp(wait->resource, RESOURCE_LOCK) == 0 && profile->sharing.lost_spans <= 0);
}

int64_t tenant_wait_ns(const struct profile *profile)
{
    const struct profile_sharing *sharing = &profile->sharing;
    int64_t all_ns = 0, others_ns = 0;
    bool is_shown = false;
    for (size_t i = 0; i < sharing->waits.count; i++) {
        const struct profile_wait *wait = sharing->waits.items[i];
        all_ns = profile_sum(all_ns, wait->total_ns);
        if (wait_evidence(profile, wait) == EVIDENCE_OWN)
            continue;
        others_ns = profile_sum(others_ns, wait->total_ns);
        is_shown |= shows_a_tenant(profile, wait);
    }
    /* Sleeps that the program marks itself have no rows, nor have 0.1.0's waits for memory. */
    int64_t slept_ns = sharing->phases.of[PHASE_WAIT_POLL].duration.total_ns;
    if (slept_ns > all_ns)
        return slept_ns;
    return is_shown ? others_ns : 0;
}
