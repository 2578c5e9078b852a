/*
 * Kernel launches. The quick path is launch_enter, the real call and launch_leave. It needs
 * no lock, system call or allocation, except to look up an uncached stream or when a
 * histogram bucket overflows.
 *
 * The general path of driver/call.h, with launch_prepare and launch_done, takes the rest: a
 * kernel's first launch, those that may get a mark, the first after a pause or an opening, and all
 * while the window is closed or the thread's pass (driver/pass.h) is not good. Both paths end in
 * launch_count.
 */
#ifndef SHIM_CUDA_LAUNCH_LAUNCH_H
#define SHIM_CUDA_LAUNCH_LAUNCH_H

#include "core/clock.h"
#include "core/hot.h"
#include "core/window.h"
#include "cuda/driver/account.h"
#include "cuda/driver/pass.h"
#include "cuda/launch/slots.h"
#include "cuda/timing/tallies.h"
#include "regions/work.h"

struct launch {
    const void *handle;
    uint32_t blocks; /* modulo 2^32: it only sorts launches by size */
    CUstream stream;
};

static inline struct launch launch_of(const void *handle, unsigned x, unsigned y, unsigned z,
                                      CUstream stream)
{
    return (struct launch){handle, x * y * z, stream};
}

static inline struct launch launch_of_config(const void *handle, const CUlaunchConfig *config)
{
    if (!config)
        return (struct launch){0};
    return launch_of(handle, config->gridDimX, config->gridDimY, config->gridDimZ, config->hStream);
}

void launch_prepare(struct call *call, struct launch launch);
void launch_done(struct call *call);
void launch_done_on_devices(struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count);

/* Drops the thread's slots if kernels_epoch has advanced since they were filled. */
void launches_forget_stale(struct shim_thread *thread);

#define RARELY(condition) __builtin_expect(!!(condition), 0)

/*
 * Leaves the arguments that x86-64 passes on the stack where they are. GCC would otherwise load
 * them all first and then spill them, which costs a twentieth of a launch.
 */
#if defined(__x86_64__) && !defined(__clang__)
#define STAY_ON_STACK(a, b, c, d, e) ({ __asm__("" : : "m"(a), "m"(b), "m"(c), "m"(d), "m"(e)); })
#else
#define STAY_ON_STACK(a, b, c, d, e) (void)0
#endif

/* Counts a kernel that the driver has accepted into `queue`. */
ALWAYS_INLINE void launch_count(struct shim_thread *thread, struct launch_slot *slot,
                                unsigned queue, uint64_t start_ticks, uint64_t ns)
{
    struct record_cuda_tally *tally = slot->tally;
    uint64_t stamp = queues_stamp_launch();
    if (RARELY(slot->stamp != (uint32_t)stamp || !(slot->queues >> queue & 1))) {
        slot->queues = tally_add_to_backlog(tally, queue, stamp);
        slot->stamp = (uint32_t)stamp;
    }
    tally_add(thread, tally, ns);
    observe_launch(thread, start_ticks, ns);
}

/* What a quick launch keeps at hand during the real call. */
struct quick_launch {
    struct shim_thread *thread;
    struct launch_slot *slot;
    CUstream stream;
    uint64_t start_ticks;
};

/* False if this launch cannot be a quick one. */
ALWAYS_INLINE bool launch_enter(struct quick_launch *quick, enum hook_id id, struct launch launch)
{
    struct shim_thread *thread = thread_self;
    /* The word differs while the window is closed, and also once it has opened again. */
    if (RARELY(!thread) || RARELY(!pass_is_good(thread)) ||
        RARELY(window_load() != thread->cuda.open_window))
        return false;
    pass_enter(thread);
    struct launch_slot *slot =
        slot_find(&thread->cuda.slots, slot_key(launch.handle, launch.blocks));
    if (RARELY(!slot) || RARELY(--slot->countdown < 0)) {
        pass_leave(thread);
        return false;
    }
    slot_prefetch(&thread->cuda.slots, slot);
    /* Passes are given only where the cycle counter is in use. */
    *quick = (struct quick_launch){thread, slot, launch.stream, clock_counter()};
    const struct log *log = &thread->cuda.log;
    uint64_t away_ticks = quick->start_ticks - log->submitted_ticks;
    /* After a microsecond or so, enough of the program has run to matter to the caches. */
    if (RARELY(away_ticks >= log->patience_ticks / 256)) {
        if (away_ticks >= log->patience_ticks) {
            pass_leave(thread);
            return false;
        }
        slots_keep_warm(&thread->cuda.slots, log->head);
    }
    thread_set_doing(thread, __atomic_load_n(&account.launching[id], __ATOMIC_RELAXED),
                     quick->start_ticks);
    return true;
}

ALWAYS_INLINE CUresult launch_succeeded(struct quick_launch quick, bool per_thread, uint64_t ns,
                                        uint64_t end_ticks)
{
    unsigned queue = queue_index_of(quick.thread, quick.stream, per_thread);
    account_progress(quick.thread);
    log_launch(&quick.thread->cuda.log, quick.slot->tally, queue, end_ticks);
    launch_count(quick.thread, quick.slot, queue, quick.start_ticks, ns);
    pass_leave(quick.thread);
    return CUDA_SUCCESS;
}

/* launch_leave's rare exits. Passing a quick_launch would make every launch build it in memory. */
CUresult launch_failed(enum hook_id id, uint64_t start_ticks, CUresult result);
CUresult launch_took_seconds(struct launch_slot *slot, CUstream stream, bool per_thread,
                             uint64_t start_ticks);

ALWAYS_INLINE CUresult launch_leave(struct quick_launch quick, enum hook_id id, bool per_thread,
                                    CUresult result)
{
    if (RARELY(result != CUDA_SUCCESS))
        return launch_failed(id, quick.start_ticks, result);
    uint64_t end_ticks = clock_counter();
    thread_set_doing(quick.thread, record_doing(ACTIVITY_HOST, 0), end_ticks);
    uint32_t ns;
    if (RARELY(!clock_brief_ns(end_ticks - quick.start_ticks, &ns)))
        return launch_took_seconds(quick.slot, quick.stream, per_thread, quick.start_ticks);
    return launch_succeeded(quick, per_thread, ns, end_ticks);
}

#endif
