/*
 * Where a Python thread is while it gives the GPU nothing. Its notes fill during a pause, from the
 * interpreter's blocking calls and from `gpuprof run`, and then go to the site that ends the pause.
 */
#ifndef SHIM_PYTHON_WHEREABOUTS_H
#define SHIM_PYTHON_WHEREABOUTS_H

#include "python/thread_state.h"

struct shim_thread;

/* Around one of the interpreter's blocking calls. The first returns what the second takes. */
uint64_t whereabouts_wait_begins(void);
void whereabouts_wait_ends(uint64_t start_ticks);

/* After a submission or a wait. `stack` is the id of its record_stack, or 0. */
static inline void whereabouts_note_site(struct python_thread *own, uint32_t stack, uint64_t ticks)
{
    if (__builtin_expect(stack != 0, 0)) {
        own->site = stack;
        own->site_ticks = ticks;
    }
}

/* Keeps the notes good past the GPU call that is about to be counted. */
void whereabouts_outlast_call(struct shim_thread *thread);

/* The pause in the thread's `python` state has ended, at the record_stack with that id. */
void whereabouts_pause_ends(struct shim_thread *thread, uint32_t stack);

void whereabouts_after_fork(void);

#endif
