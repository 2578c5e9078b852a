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

void sharing_query_end(uint64_t begun, uint64_t ns, const struct record_answer *answer)
{
    if (!begun)
        return;
    struct sharing_event event = {EVENT_QUERY, 0, begun, .end_ns = begun + ns};
    if (answer)
        event.answer = *answer;
    struct actor *actor = actor_enter();
    if (!actor)
        return;
    unseen_check_watched(actor, begun);
    event.flags |= family_is_monitor(actor) ? EVENT_MONITOR : 0;
    feed_event(actor, &event);
    family_show_wait(actor);
    actor_leave(actor);
}

void sharing_memory_changed(uint64_t live_bytes, bool has_grown)
{
    actors_note_memory(live_bytes, has_grown);
    if (has_grown)
        family_took_gpu();
}
