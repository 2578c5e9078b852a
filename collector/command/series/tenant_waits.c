#include "command/series/tenant_waits.h"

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

int64_t tenant_wait_ns(const struct profile *profile)
{
    int64_t waited_ns = waited_for_room_ns(&profile->sharing);
    for (size_t i = 0; i < profile->sharing.waits.count; i++) {
        const struct profile_wait *wait = profile->sharing.waits.items[i];
        const struct profile_process *holder = profile_process(profile, wait->holder);
        if (!holder || !holder->profiled)
            waited_ns = profile_sum(waited_ns, wait->total_ns);
    }
    return waited_ns;
}
