#include "cuda/driver/tempo.h"

#include "base/numbers.h"
#include "core/private.h"
#include "history/locked.h"

void tempo_advance(struct shim_thread *thread, uint64_t now_ticks)
{
    struct tempo *tempo = thread->cuda.tempo;
    struct record_curve *record = tempo->record;
    double pending = tempo_pending(thread, tempo);
    /* By the old anchor, which is the nearer one if a long pause has followed them. */
    if (pending > 0)
        curve_add(tempo->curve, record->last_ns,
                  anchor_instant_ns(&record->anchor, thread->cuda.log.submitted_ticks), pending, 0);
    tempo->due_ticks = 0;
    if (pending > 0 && now_ticks == thread->cuda.log.submitted_ticks)
        return;
    anchor_renew(&record->anchor, now_ticks);
    int64_t now_ns = anchor_instant_ns(&record->anchor, now_ticks);
    curve_add(tempo->curve, now_ns, now_ns, 0, 0);
    /* A little early, since the counter's rate may be refined meanwhile. */
    int64_t left_ns = lower(tempo->curve->due_ns - record->anchor.ns, ANCHOR_LIFE_NS);
    if (left_ns > 0 && record->last_ns == now_ns)
        tempo->due_ticks = record->anchor.ticks + clock_ticks_in((uint32_t)left_ns) / 128 * 127;
}

static struct tempo *tempo_of(struct shim_thread *thread, struct device *device)
{
    struct tempo *current = thread->cuda.tempo;
    for (struct tempo *other = current ? current->next : NULL; other != current;
         other = other->next)
        if (other->device == device)
            return other;
    struct curve *curve = curve_new(CURVE_CALLS, device_ordinal(device), 0);
    struct tempo *made = curve ? private_alloc(sizeof *made) : NULL;
    if (!made)
        return NULL;
    *made = (struct tempo){curve->record, device, 0, curve, current ? current->next : made};
    if (current)
        current->next = made;
    return made;
}

void tempo_switch(struct shim_thread *thread, struct device *device)
{
    struct tempo *tempo = tempo_of(thread, device);
    if (!tempo)
        return;
    tempo_settle(thread);
    if (thread->cuda.tempo) {
        __atomic_store_n(&thread->cuda.tempo->record->thread, 0, __ATOMIC_RELAXED);
        queues_forget_recent(thread);
    }
    struct record_curve *record = tempo->record;
    thread->cuda.tempo = tempo;
    __atomic_store_n(&record->other_calls, thread->record->gpu_calls - (int64_t)record->totals[0],
                     __ATOMIC_RELAXED);
    tempo_reach(thread, tempo, thread->record->since_ticks);
    /* Release: a reader that finds the thread here finds `other_calls` to match. */
    __atomic_store_n(&record->thread, thread->record->index + 1, __ATOMIC_RELEASE);
}

/* Outside the window a call has not looked its queue up, and with one device it need not. */
static struct tempo *reach_submission(struct call *call)
{
    struct shim_thread *thread = call->thread;
    const struct context *context = call->launch.queue.context;
    if (!context && (!thread->cuda.tempo || devices_are_several()))
        context = queue_for(thread, stream_meant(call->stream, call->per_thread)).context;
    struct tempo *tempo = tempo_follow(thread, context);
    if (!tempo)
        return NULL;
    tempo_reach(thread, tempo, call->end_ticks);
    device_set_blind(tempo->device, !call->counts);
    __atomic_store_n(&tempo->record->level, locked_now(), __ATOMIC_RELAXED);
    return tempo;
}

void tempo_launched(struct call *call, uint32_t kernels)
{
    struct tempo *tempo = reach_submission(call);
    if (!tempo)
        return;
    struct record_curve *record = tempo->record;
    curve_raise(record, 0, kernels);
    __atomic_store_n(&record->other_calls, record->other_calls + 1 - kernels, __ATOMIC_RELAXED);
}

void tempo_copied(struct call *call)
{
    if (!call->captured && (call->launch.tally || !call->counts))
        reach_submission(call);
}
