#include "command/gate/tenant_waits.h"

#include <string.h>

enum { SIGNAL_EXIT_BASE = 128 };

/* A call on a free lock may sleep for a moment too. */
#define DELAY_NS INT64_C(1000000)

/* A lock's unknown holder is not the job, if the timeline has all of the job's holds. */
static bool shows_a_tenant(const struct profile *profile, const struct profile_wait *wait)
{
    if (strcmp(wait->resource, RESOURCE_LOCK) != 0 || wait->holder != PROFILE_NULL)
        return wait_evidence(profile, wait) != EVIDENCE_NONE;
    return wait->total_ns > DELAY_NS &&
           (wait_evidence(profile, wait) != EVIDENCE_NONE || profile->sharing.lost_spans <= 0);
}

/* A process that still polled VRAM when it was ended may have watched, and held nothing up. */
static bool may_have_watched(const struct profile *profile, const struct profile_wait *wait)
{
    const struct list *ops = &profile->sharing.unfinished;
    for (size_t i = 0; i < ops->count && strcmp(wait->resource, RESOURCE_VRAM) == 0; i++) {
        const struct profile_unfinished_op *op = ops->items[i];
        const struct profile_process *poller = profile_process(profile, op->process);
        if (op->process == wait->waiter && strcmp(op->waiting_for, RESOURCE_VRAM) == 0 &&
            (op->waiting || (poller && poller->exit_code > SIGNAL_EXIT_BASE)))
            return true;
    }
    return false;
}

int64_t tenant_wait_ns(const struct profile *profile)
{
    const struct profile_sharing *sharing = &profile->sharing;
    int64_t all_ns = 0, others_ns = 0;
    bool is_shown = false;
    for (size_t i = 0; i < sharing->waits.count; i++) {
        const struct profile_wait *wait = sharing->waits.items[i];
        all_ns = profile_sum(all_ns, wait->total_ns);
        if (wait_evidence(profile, wait) == EVIDENCE_OWN || may_have_watched(profile, wait))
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
