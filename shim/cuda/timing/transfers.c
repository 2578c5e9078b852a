#include "cuda/timing/transfers.h"

#include "core/window.h"
#include "cuda/driver/pass.h"
#include "cuda/timing/marking.h"
#include "cuda/timing/plan.h"
#include "cuda/timing/submissions.h"
#include "cuda/timing/tallies.h"
#include "record/options.h"
#include "stacks/stacks.h"

/* On the same terms as a launch: see launch_enter. */
static bool needs_no_plan(const struct call *call)
{
    const struct cuda_thread *own = &call->thread->cuda;
    return pass_stays_good(call->thread) && window_load() == own->open_window &&
           account_device_time() == DEVICE_TIME_SAMPLE && plan_countdown(call->launch.tally) > 0 &&
           clock_ticks() - own->log.submitted_ticks < own->log.patience_ticks;
}

void transfer_prepare(struct call *call, enum tally_kind kind, uint64_t bytes, bool may_wait)
{
    struct shim_thread *thread = call->thread;
    if (call->captured || account_device_time() == DEVICE_TIME_OFF)
        return;
    if (call->counts) {
        unsigned size_class = bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
        call->launch.tally = tally_get(thread, account_call_name(call->id), kind, size_class % 64);
        call->launch.queue = queue_for(thread, stream_meant(call->stream, call->per_thread));
    }
    if (may_wait && call->counts && marking_is_due(thread))
        marking_draw(call, UINT64_C(1) << call->launch.queue.index, NULL);
    /* A thread that is losing its steps needs no plan until one is due. */
    if (call->launch.tally && thread->cuda.log.lost && !plan_is_due(call->launch.tally))
        return;
    if (call->launch.tally && !may_wait && needs_no_plan(call)) {
        call->launch.is_logged = call->launch.is_quick = true;
        return;
    }
    submission_plan(call);
    submission_mark(call);
}

void transfer_done(struct call *call, unsigned flags)
{
    if (!call->launch.tally)
        return;
    if (call->launch.is_quick && !flags && call->ns < DEAR_CALL_NS)
        log_launch(&call->thread->cuda.log, call->launch.tally, call->launch.queue.index,
                   call->end_ticks);
    else if (call->launch.is_logged)
        submission_log(call, flags);
    else
        log_lose(&call->thread->cuda.log, call->launch.queue.index);
    if (flags)
        marking_note_wait(call->thread, call->ns);
    call->launch.tally->launches++;
    submission_end(call);
}
