/*
 * A thread's buffer: its entries in the record, and each source's private state. Only that thread
 * writes it. When the thread ends, the buffer passes to a later one with its counts kept.
 */
#ifndef SHIM_CORE_THREAD_H
#define SHIM_CORE_THREAD_H

#include <stdbool.h>
#include <stddef.h>

#include "cuda/thread_state.h"
#include "python/thread_state.h"
#include "record/thread.h"
#include "regions/thread_state.h"
#include "sharing/thread_state.h"
#include "stacks/thread_state.h"
#include "trace/thread_state.h"

/* Each source's part starts as zeroes. */
struct shim_thread {
    struct record_thread *record;
    struct cuda_thread cuda;
    struct regions_thread regions;
    struct stacks_thread stacks;
    struct python_thread python;
    struct trace_thread trace;
    struct sharing_thread sharing;
    struct shim_thread *next; /* in the list of all buffers, which only grows */
    bool taken;
};

/* NULL until the thread's first event, and for ever while the shim is disabled. */
extern __thread struct shim_thread *thread_self
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

struct shim_thread *thread_attach(void);

/* The caller's buffer, made (with the record) on first use. NULL means: record nothing. */
static inline struct shim_thread *thread_current(void)
{
    struct shim_thread *thread = thread_self;
    return __builtin_expect(thread != NULL, 1) ? thread : thread_attach();
}

/* The head of the list of all buffers, taken or not. */
struct shim_thread *thread_list(void);

/* Publishes the thread's activity. Relaxed: a reader may see it with the previous start time. */
static inline void thread_set_doing(struct shim_thread *thread, uint64_t doing, uint64_t ticks)
{
    struct record_thread *record = thread->record;
    __atomic_store_n(&record->since_ticks, ticks, __ATOMIC_RELAXED);
    __atomic_store_n(&record->doing, doing, __ATOMIC_RELAXED);
}

/*
 * Creates the pthread key whose destructor reports a thread's end. It is done early, before the
 * program uses up the keys that glibc can set without malloc.
 */
void thread_start_up(void);
void thread_after_fork(void);

#endif
