/*
 * A thread's pass: one word that says that none of the rare things stands in a call's way.
 *
 * The pass is good while it equals pass_epoch, which is even. A thread that is inside a hook has
 * an odd one, so the same test turns away a call from a signal handler or from an interposer
 * behind the shim. Waits, other threads' work and changes of stream leave passes good.
 */
#ifndef SHIM_CUDA_DRIVER_PASS_H
#define SHIM_CUDA_DRIVER_PASS_H

#include "core/thread.h"

extern uint64_t pass_epoch __attribute__((visibility("hidden")));

/* Call it after a change that pass_renew must see, and before any call may depend on it. */
void passes_revoke(void);

/* Relaxed: a call that races with the change may fall on either side of it. */
static inline bool pass_is_good(const struct shim_thread *thread)
{
    return __builtin_expect(thread->cuda.pass == __atomic_load_n(&pass_epoch, __ATOMIC_RELAXED), 1);
}

/* The same, from inside a hook. */
static inline bool pass_stays_good(const struct shim_thread *thread)
{
    uint64_t epoch = __atomic_load_n(&pass_epoch, __ATOMIC_RELAXED);
    return __builtin_expect(thread->cuda.pass == epoch + 1, 1);
}

static inline bool pass_is_in_use(const struct shim_thread *thread)
{
    return thread->cuda.pass & 1;
}

/* The fences keep the hook's work between the two, as a signal handler sees it. */
static inline void pass_enter(struct shim_thread *thread)
{
    thread->cuda.pass |= 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void pass_leave(struct shim_thread *thread)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->cuda.pass &= ~UINT64_C(1);
}

/* Inside a hook: the pass will not be good afterwards. */
static inline void pass_give_up(struct shim_thread *thread)
{
    thread->cuda.pass = 1;
}

#endif
