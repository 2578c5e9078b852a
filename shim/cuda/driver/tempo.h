/*
 * A thread's launches and syncs over time, in a curve for each device.
 *
 * A quick launch does nothing for it. The thread's count of GPU calls has the launch, and a later
 * call on the general path, or the reader, places it between the curve's last instant and the
 * thread's latest submission. That is sound because the first launch after a pause is not quick,
 * and because the thread's cache of queues has only those of its curve's device.
 */
#ifndef SHIM_CUDA_DRIVER_TEMPO_H
#define SHIM_CUDA_DRIVER_TEMPO_H

#include "cuda/driver/call.h"
#include "history/anchor.h"
#include "history/curve.h"

struct tempo {
    struct record_curve *record;
    struct device *device; /* NULL where the driver does not say */
    uint64_t due_ticks;    /* until then, the curve stays in its step and its anchor is good */
    struct curve *curve;
    struct tempo *next; /* in a ring of the thread's own */
};

void tempo_switch(struct shim_thread *thread, struct device *device);
__attribute__((cold)) void tempo_advance(struct shim_thread *thread, uint64_t now_ticks);

/* The thread's next calls are in `context`, which may be NULL. NULL if there is no room. */
static inline struct tempo *tempo_follow(struct shim_thread *thread, const struct context *context)
{
    const struct tempo *tempo = thread->cuda.tempo;
    if (!tempo || (context && context->device != tempo->device))
        tempo_switch(thread, context ? context->device : NULL);
    return thread->cuda.tempo;
}

/* The launches that the curve does not have yet. */
static inline double tempo_pending(const struct shim_thread *thread, const struct tempo *tempo)
{
    const struct record_curve *record = tempo->record;
    return (double)(int64_t)(thread->record->gpu_calls - record->other_calls) - record->totals[0];
}

/* Brings the curve up to an instant that is no earlier than the thread's latest submission. */
static inline void tempo_reach(struct shim_thread *thread, struct tempo *tempo, uint64_t ticks)
{
    struct record_curve *record = tempo->record;
    if (__builtin_expect(ticks >= tempo->due_ticks, 0)) {
        tempo_advance(thread, ticks);
        return;
    }
    __atomic_store_n(&record->last_ns, anchor_instant_ns(&record->anchor, ticks), __ATOMIC_RELAXED);
    curve_raise(record, 0, tempo_pending(thread, tempo));
}

/* Before any call but a sync: afterwards nothing would say when the quick launches ended. */
static inline void tempo_settle(struct shim_thread *thread)
{
    struct tempo *tempo = thread->cuda.tempo;
    if (tempo && tempo_pending(thread, tempo) > 0)
        tempo_reach(thread, tempo, thread->cuda.log.submitted_ticks);
}

/* Before account_progress, for a kernel or a graph. */
void tempo_launched(struct call *call, uint32_t kernels);

/* Quick launches may follow a copy, as they do a launch. */
void tempo_copied(struct call *call);

/* Before account_progress, for a call that is no launch. */
static inline void tempo_skip_call(struct shim_thread *thread)
{
    struct record_curve *record = thread->cuda.tempo ? thread->cuda.tempo->record : NULL;
    if (record)
        __atomic_store_n(&record->other_calls, record->other_calls + 1, __ATOMIC_RELAXED);
}

/* The thread has asked once more whether the device has finished, and it has not. */
static inline void tempo_polled(struct call *call)
{
    struct tempo *tempo = call->thread->cuda.tempo;
    if (tempo && call->end_ticks >= tempo->due_ticks)
        anchor_renew(&tempo->record->anchor, call->end_ticks);
}

/* `context` is the one that it waited in, or NULL. */
static inline void tempo_synced(struct call *call, const struct context *context)
{
    struct tempo *tempo = tempo_follow(call->thread, context);
    if (!tempo)
        return;
    /* A sync may follow every launch, so within a step it does no more than count. */
    if (__builtin_expect(call->end_ticks >= tempo->due_ticks, 0))
        tempo_advance(call->thread, call->end_ticks);
    curve_raise(tempo->record, 1, 1);
    device_set_blind(tempo->device, false);
}

#endif
