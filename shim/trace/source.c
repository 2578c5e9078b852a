/* What tracing does when the record opens, at a thread's end and after a fork. */
#include "core/settings.h"
#include "core/sources.h"
#include "trace/memory.h"
#include "trace/trace.h"

bool trace_enabled;

static void read_option(void)
{
    __atomic_store_n(&trace_enabled, setting(OPTION_TRACE)->number != 0, __ATOMIC_RELAXED);
}

/* The next thread to take the buffer over is in none of this one's regions. */
static void forget_open_regions(struct shim_thread *thread)
{
    if (thread->trace.ring)
        __atomic_store_n(&thread->trace.ring->depth, 0, __ATOMIC_RELAXED);
}

const struct source trace_source = {
    .record_opened = read_option,
    .thread_ends = forget_open_regions,
    .after_fork = memory_history_after_fork,
};
