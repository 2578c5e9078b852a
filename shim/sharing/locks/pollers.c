#include "sharing/locks/pollers.h"

#include "core/looks.h"
#include "core/recorder.h"

static atomic_bool has_seemed_to_wait;

void pollers_update(struct actor *actor, enum waiter_call call)
{
    if (looks_are_over())
        return;
    bool may_wait = evidence_may_be_waiting(&actor->inference.waiter.now, call == CALL_SLEEPING);
    if (may_wait)
        has_seemed_to_wait = true;
    may_wait |= call == CALL_SUSPECTED;
    if (may_wait == actor->may_wait)
        return;
    actor->may_wait = may_wait;
    looks_count_waiters(may_wait ? 1 : -1);
}

void pollers_judged(enum poll_verdict verdict)
{
    if (verdict >= POLL_LIKELY && has_seemed_to_wait)
        looks_keep_record();
}

bool pollers_have_seemed_to_wait(void)
{
    return has_seemed_to_wait;
}

/* The exit code is not known yet, so this is the verdict on a process that succeeds. */
static void judge_open_polling(void *entry, void *how)
{
    const struct record_waiter *waiter = entry;
    bool is_exec = *(enum record_end *)how == RECORD_END_EXEC;
    if (waiter->state != WAITER_QUERIED || !waiter->polls ||
        (waiter->call == CALL_SLEEPING && !is_exec))
        return;
    struct wait_event end = {WAIT_END, .ending = is_exec ? ENDING_EXEC : ENDING_QUIET,
                             .use = {waiter->thread_work, .children = waiter->children}};
    pollers_judged(evidence_judge(waiter, &end, true).verdict);
}

void pollers_process_ends(struct actor *actor, enum record_end how)
{
    const struct record_waiter *own = actor->has_recorded ? actor->waiter : NULL;
    if (own && own->call == CALL_SUSPECTED && !own->seen_blocked_ns)
        pollers_update(actor, CALL_NONE);
    if (has_seemed_to_wait && !looks_are_over())
        recorder_visit(RECORD_WAITER, judge_open_polling, &how);
}

void pollers_after_fork(void)
{
    if (has_seemed_to_wait)
        has_seemed_to_wait = false;
}
