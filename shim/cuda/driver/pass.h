/*
 * A thread's pass: one word that lets a hook skip all its checks for rare conditions. A good pass
 * means that no capture is open, tracing is off, the cycle counter is in use, and the thread's
 * cached launch slots and queues are valid. pass_renew in hooks/steps.c checks that and grants it.
 *
 * A pass is good while it equals pass_epoch, which is even; advancing the epoch revokes every
 * thread's. Inside a hook the low bit is set, so the same test catches a nested call from a signal
 * handler or another interposer. Waits and switching streams do not revoke passes.
 */
#ifndef SHIM_CUDA_DRIVER_PASS_H
#define SHIM_CUDA_DRIVER_PASS_H

#include "core/thread.h"

extern uint64_t pass_epoch __attribute__((visibility("hidden")));

/* Call it after a change that voids passes, and before any call may depend on that change. */
void passes_revoke(void);

/* Relaxed: a call that races with the change may fall on either side of it. */
static inline bool pass_is_good(const struct shim_thread *thread)
{
    return __builtin_expect(thread->cuda.pass == __atomic_load_n(&pass_epoch, __ATOMIC_RELAXED), 1);
}

/* pass_is_good, for use between pass_enter and pass_leave. */
static inline bool pass_stays_good(const struct shim_thread *thread)
{
    uint64_t epoch = __atomic_load_n(&pass_epoch, __ATOMIC_RELAXED);
    return __builtin_expect(thread->cuda.pass == epoch + 1, 1);
}

/* Whether the thread is inside a hook. */
static inline bool pass_is_in_use(const struct shim_thread *thread)
{
    return thread->cuda.pass & 1;
}

/* The fences keep the hook's work between pass_enter and pass_leave, for a signal handler. */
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

/* Revokes this thread's pass. For use inside a hook. */
static inline void pass_give_up(struct shim_thread *thread)
{
    thread->cuda.pass = 1;
}

#endif
