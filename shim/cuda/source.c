/* What the CUDA hooks do at the start, at a reset, at a thread's or the process's end, and after a
 * fork. */
#include <string.h>

#include "core/sources.h"
#include "cuda/driver/account.h"
#include "cuda/driver/captures.h"
#include "cuda/driver/connections.h"
#include "cuda/driver/visible.h"
#include "cuda/graphs/execs.h"
#include "cuda/hooks/teardown.h"
#include "cuda/launch/kernels.h"
#include "cuda/memory/blocks.h"
#include "cuda/memory/physical.h"
#include "cuda/memory/vram.h"
#include "cuda/reset.h"
#include "cuda/timeline/timeline.h"
#include "cuda/timing/budget.h"
#include "cuda/timing/marking.h"
#include "cuda/timing/tallies.h"
#include "cuda/timing/waits.h"

static void start(void)
{
    connections_check();
    visible_start();
}

void cuda_after_reset(void)
{
    devices_reset_peaks();
    timeline_restart();
    budgets_unsettle();
    /* Launch slots cache their tallies' backlog and sampling state, which the reset zeroed. */
    kernels_next_epoch();
}

/* Abandons any call in progress: the thread may have been cancelled inside the driver. */
static void thread_ends(struct shim_thread *thread)
{
    spin_end(thread);
    marking_thread_ends(thread);
    thread->cuda.pass = 0;
    thread->cuda.launches_at_sync = thread->record->gpu_calls - thread->cuda.other_gpu_calls;
    thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), thread->record->since_ticks);
}

static void process_ends(enum record_end how)
{
    (void)how;
    timeline_finish();
}

/* Tables are dropped, not freed: another thread may have been changing them, under their locks. */
static void after_fork(void)
{
    if (!driver_was_sought())
        return;
    driver_set_off_limits(account.process != NULL);
    memset(&account, 0, sizeof account);
    blocks_after_fork();
    budgets_after_fork();
    captures_forget();
    contexts_after_fork();
    devices_after_fork();
    execs_after_fork();
    kernels_after_fork();
    marking_after_fork();
    physical_after_fork();
    queues_after_fork();
    tallies_after_fork();
    teardown_after_fork();
    timeline_after_fork();
    vram_after_fork();
}

const struct source cuda_source = {
    .start = start,
    .thread_ends = thread_ends,
    .after_fork = after_fork,
    .process_ends = process_ends,
};
