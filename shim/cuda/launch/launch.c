#include "cuda/launch/launch.h"

#include <errno.h>

#include "cuda/driver/tempo.h"
#include "cuda/launch/kernels.h"
#include "cuda/timing/marking.h"
#include "cuda/timing/plan.h"
#include "cuda/timing/submissions.h"
#include "record/options.h"

void launches_forget_stale(struct shim_thread *thread)
{
    uint64_t epoch = kernels_epoch();
    if (thread->cuda.slots.all && thread->cuda.kernels_epoch == epoch)
        return;
    slots_clear(&thread->cuda.slots);
    hash_table_free(&thread->cuda.loaded);
    thread->cuda.kernels_epoch = epoch;
}

/* Finds or adds the slot. Its countdown of 0 keeps it off the quick path until launch_done. */
static struct launch_slot *current_slot(struct shim_thread *thread, const struct launch *launch)
{
    launches_forget_stale(thread);
    struct launch_slot *slot =
        slot_get(&thread->cuda.slots, slot_key(launch->handle, launch->blocks));
    if (slot)
        slot->countdown = 0;
    else
        account_no_memory();
    return slot;
}

/*
 * Loads the kernel before a timed launch, so that lazy loading counts as host time and not device
 * time. False if the driver cannot. Each thread does so once for each context: a CUkernel is loaded
 * separately in each, and another thread's load may not have finished.
 */
static bool load_ahead(struct call *call, const void *handle)
{
    struct hash_table *loaded_before = &call->thread->cuda.loaded;
    const struct context *context = context_for_own_calls(call->launch.queue.context);
    uint64_t key = (uintptr_t)handle ^ hash_table_mix((uintptr_t)context);
    if (!context || hash_table_find(loaded_before, key))
        return true;
    hash_table_add(loaded_before, key, sizeof key);
    uint64_t start_ticks = call_show(call);
    bool loaded = kernel_load(handle, context);
    call->launch.loading_ns = clock_elapsed_ns(start_ticks, clock_ticks());
    return loaded;
}

/* Finds the launch's tally, if it counts, and its queue, if it is not captured. */
static void identify(struct call *call, const struct launch *launch)
{
    struct kernel_facts facts = {0};
    call->launch = (struct launching){0};
    call_on(call, launch->stream);
    struct launch_slot *slot = launch->handle ? current_slot(call->thread, launch) : NULL;
    if (!slot)
        return;

    /*
     * Once the handle has been launched, the slot has a tally or (outside the window) a nonzero
     * stamp. Either spares the next launch kernel_look_up and its lock.
     */
    struct record_cuda_tally *tally = slot->tally;
    if (!tally && (call->counts || !slot->stamp)) {
        facts = kernel_look_up(launch->handle, !call->captured);
        if (call->counts)
            tally =
                tally_get(call->thread, facts.name, TALLY_KERNEL, size_class_of(launch->blocks));
        if (tally && facts.is_collective && !tally->is_collective)
            tally->is_collective = true;
        if (!call->captured) {
            slot->tally = tally;
            slot->stamp = 1;
        }
    }
    if (!call->counts || !tally)
        return;
    tally->plan.slot = (uint16_t)(slot - call->thread->cuda.slots.all);
    call->launch = (struct launching){
        .slot = slot, .tally = tally, .is_first_of_name = facts.is_first_of_name};
    if (!call->captured)
        call->launch.queue = queue_of(call->thread, call->stream);
}

void launch_prepare(struct call *call, struct launch launch)
{
    identify(call, &launch);
    if (call->captured)
        return;
    struct record_cuda_tally *tally = call->launch.tally;
    /* No other thread writes this before the tally has a sample. */
    if (submission_plan(call) && !load_ahead(call, launch.handle) && tally->launches == 0)
        tally->samples.includes_loading = true;
    submission_mark(call);
}

/* With no device time, only the thread's tempo needs a look. By chance, to spread the looks out. */
static int32_t quick_launches(const struct record_cuda_tally *tally, uint64_t now_ticks)
{
    enum { MOST_UNTIMED = 1024 };
    uint32_t method = account_device_time();
    return method == DEVICE_TIME_OFF   ? (int32_t)((hash_table_mix(now_ticks) >> 32) % MOST_UNTIMED)
           : method == DEVICE_TIME_ALL ? 0
                                       : plan_countdown(tally);
}

void launch_done(struct call *call)
{
    struct record_cuda_tally *tally = call->launch.tally;
    submission_log(call, 0);
    if (!call->captured) {
        tempo_launched(call, 1);
        account_progress(call->thread);
    }
    if (!tally)
        return;
    call->traced_name = tally->subject;
    if (call->captured) {
        tally->captured_launches++;
        return;
    }
    call->ns += call->launch.loading_ns;
    if (call->launch.is_first_of_name)
        tally->first_host_ns = call->ns;
    launch_count(call->thread, call->launch.slot, call->launch.queue.index, call->start_ticks,
                 call->ns);
    submission_end(call);
    call->launch.slot->countdown = quick_launches(tally, call->end_ticks);
}

/* A multi-device launch is never timed on the device. Its kernels split the call's host time. */
void launch_done_on_devices(struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count)
{
    for (const CUDA_LAUNCH_PARAMS *one = list; one < list + count; one++) {
        struct call part = *call;
        struct launch launch =
            launch_of(one->function, one->gridDimX, one->gridDimY, one->gridDimZ, one->hStream);
        part.ns = call->ns / count;
        identify(&part, &launch);
        part.launch.is_logged = part.launch.tally && marking_is_on(part.thread);
        launch_done(&part);
    }
}

CUresult launch_failed(enum hook_id id, uint64_t start_ticks, CUresult result)
{
    struct shim_thread *thread = thread_self;
    int saved_errno = errno;
    uint64_t end_ticks = clock_ticks();
    if (result == CUDA_ERROR_DEINITIALIZED)
        driver_set_off_limits(true);
    account_error(thread, id, result, clock_elapsed_ns(start_ticks, end_ticks));
    thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), end_ticks);
    pass_leave(thread);
    errno = saved_errno;
    return result;
}

CUresult launch_took_seconds(struct launch_slot *slot, CUstream stream, bool per_thread,
                             uint64_t start_ticks)
{
    uint64_t end_ticks = clock_ticks();
    return launch_succeeded((struct quick_launch){thread_self, slot, stream, start_ticks},
                            per_thread, clock_elapsed_ns(start_ticks, end_ticks), end_ticks);
}
