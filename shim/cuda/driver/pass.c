#include "cuda/driver/pass.h"

#include <errno.h>

#include "core/clock.h"
#include "core/hot.h"
#include "cuda/driver/captures.h"
#include "cuda/launch/launch.h"
#include "trace/trace.h"

/* Sequentially consistent: pass_renew sees a change, or else the epoch that comes after it. */
HOT_DATA uint64_t pass_epoch = 2;

void passes_revoke(void)
{
    __atomic_fetch_add(&pass_epoch, 2, __ATOMIC_SEQ_CST);
}

void pass_renew(struct shim_thread *thread)
{
    uint64_t epoch = __atomic_load_n(&pass_epoch, __ATOMIC_SEQ_CST);
    if (!clock_state.uses_counter || trace_is_on() || captures_are_open())
        return;
    if (thread->cuda.renewed_epoch != epoch) {
        launches_forget_stale(thread);
        queues_forget_recent(thread);
        thread->cuda.renewed_epoch = epoch;
    }
    thread->cuda.errno_place = &errno;
    thread->cuda.pass = epoch | 1;
}
