#include "sharing/hooks/explicit.h"

#include "core/clock.h"
#include "core/looks.h"
#include "sharing/locks/entries.h"
#include "sharing/locks/feed.h"
#include "sharing/scripts/unseen.h"

/*
 * A phase is timed on a clock that stands still during the phases that end inside it, so that
 * nested phases do not overlap.
 */
static uint64_t own_clock_ns(const struct actor *actor, uint64_t now_ns)
{
    return now_ns - actor->explicit_ns;
}

static struct actor *enter_for(int phase)
{
    return phase >= 0 && phase < PHASE_COUNT ? actor_enter() : NULL;
}

/* At either edge of a marked phase: settles pending inference, so that nothing straddles it. */
static void draw_line(struct actor *actor, uint64_t now_ns)
{
    struct sharing_event event = {EVENT_BREAK, .start_ns = now_ns};
    unseen_check_watched(actor, now_ns);
    feed_event(actor, &event);
}

void sharing_phase_begin(int phase)
{
    struct actor *actor = enter_for(phase);
    if (!actor)
        return;
    looks_keep_record();
    feed_start_recording(actor);
    draw_line(actor, clock_now_ns());
    actor->open_phases |= 1U << phase;
    actor->phase_start_ns[phase] = own_clock_ns(actor, clock_now_ns());
    actor_leave(actor);
}

void sharing_phase_end(int phase)
{
    struct actor *actor = actor_self ? enter_for(phase) : NULL;
    if (!actor)
        return;
    if (actor->open_phases & (1U << phase)) {
        uint64_t now_ns = clock_now_ns();
        uint64_t ns = ns_between(actor->phase_start_ns[phase], own_clock_ns(actor, now_ns));
        draw_line(actor, now_ns);
        actor->open_phases &= ~(1U << phase);
        actor->explicit_ns += ns;
        entries_add_phase(phase, 1, ns, false);
    }
    actor_leave(actor);
}

void sharing_finish_op(void)
{
    struct actor *actor = actor_enter();
    if (!actor)
        return;
    looks_keep_record();
    if (actor->inferred_ops <= 0 && feed_start_recording(actor))
        entries_add_ops(1);
    actor->inferred_ops = 0;
    /* The program says that the op is over, so it is not left waiting. */
    actor->inference.waiter.now.op_counted = false;
    feed_event(actor, &(struct sharing_event){EVENT_BREAK, .start_ns = clock_now_ns()});
    actor_leave(actor);
}

uint64_t sharing_total_ns(void)
{
    return entries_total_ns();
}
