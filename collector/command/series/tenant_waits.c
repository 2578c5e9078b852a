#include "command/series/tenant_waits.h"

#include <string.h>

static int64_t phase_ns(const struct profile_sharing *sharing, enum sharing_phase phase)
{
    return profile_sum(0, sharing->phases.of[phase].duration.total_ns);
}

/* Sleeps between tries for room in a ledger, or for free VRAM. Who had the room is not known. */
static int64_t waited_for_room_ns(const struct profile_sharing *sharing)
{
    int64_t slept_ns = phase_ns(sharing, PHASE_WAIT_POLL);
    int64_t rest_ns = profile_sum(slept_ns, phase_ns(sharing, PHASE_LOCK_ACQ));
    for (size_t i = 0; i < sharing->locks.count && rest_ns > 0; i++)
        rest_ns -= profile_sum(0, ((const struct profile_lock *)sharing->locks.items[i])->wait_ns);
    rest_ns = rest_ns < slept_ns ? rest_ns : slept_ns;
    return rest_ns > 0 ? rest_ns : 0;
}

static bool rests_on_a_sighting(const struct profile_wait *wait)
{
    return wait->holder != PROFILE_NULL ||
           (wait->reason && strcmp(wait->reason, REASON_NOT_SEEN) != 0 &&
            strcmp(wait->reason, REASON_LOG_WRAPPED) != 0);
}

/* A call on a free lock can be delayed too, but not for this long. */
static bool has_long_unexplained_wait(const struct profile_sharing *sharing)
{
    enum { LONG_NS = 50 * 1000 * 1000 };
    for (size_t i = 0; i < sharing->timeline.count; i++) {
        const struct profile_lock_span *span = sharing->timeline.items[i];
        if (!lock_span_is_hold(span) && span->holder == PROFILE_NULL &&
            span->duration_ns >= LONG_NS)
            return true;
    }
    return false;
}

/* Waits that the job's own holds do not explain, if anything shows that another job took part. */
static int64_t waited_for_locks_ns(const struct profile *profile)
{
    int64_t waited_ns = 0;
    bool is_shown = has_long_unexplained_wait(&profile->sharing);
    for (size_t i = 0; i < profile->sharing.waits.count; i++) {
        const struct profile_wait *wait = profile->sharing.waits.items[i];
        const struct profile_process *holder = profile_process(profile, wait->holder);
        if (holder && holder->profiled)
            continue;
        waited_ns = profile_sum(waited_ns, wait->total_ns);
        is_shown |= rests_on_a_sighting(wait);
    }
    return is_shown ? waited_ns : 0;
}

int64_t tenant_wait_ns(const struct profile *profile)
{
    return profile_sum(waited_for_room_ns(&profile->sharing), waited_for_locks_ns(profile));
}
