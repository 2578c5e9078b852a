#include "sharing/hooks/vram.h"

#include "core/clock.h"
#include "core/settings.h"
#include "sharing/locks/feed.h"
#include "sharing/scripts/family.h"
#include "sharing/scripts/unseen.h"

bool sharing_is_query_tool(void)
{
    return family_role() == ROLE_QUERY_TOOL;
}

uint64_t sharing_query_begin(void)
{
    return shim_enabled() && !sharing_is_query_tool() ? clock_now_ns() : 0;
}

void sharing_query_end(uint64_t begun, uint64_t ns, const struct vram_reading *reading)
{
    if (!begun)
        return;
    struct sharing_event event = {EVENT_QUERY, 0, begun, .end_ns = begun + ns};
    if (reading)
        event.reading = *reading;
    struct actor *actor = actor_enter();
    if (!actor)
        return;
    unseen_check_watched(actor, begun);
    feed_event(actor, &event);
    actor_leave(actor);
}
