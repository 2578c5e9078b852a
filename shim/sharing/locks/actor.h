/*
 * An actor is a thread's state for lock tracking: its inference, its trial, and the files that it
 * watches for raw lock calls. A thread borrows one in a hook, and keeps it only if it has something
 * in progress or has recorded something. Having one does not create the record: a program that only
 * takes locks unrelated to the GPU must leave no trace.
 */
#ifndef SHIM_SHARING_LOCKS_ACTOR_H
#define SHIM_SHARING_LOCKS_ACTOR_H

#include <limits.h>

#include "sharing/infer/trial.h"
#include "sharing/locks/open_files.h"
#include "sharing/locks/wait_lines.h"

enum { ACTOR_MAX_WATCHED = 4 };

struct actor {
    atomic_int tid; /* 0 while it is free */
    struct actor *next;
    struct record_waiter *waiter;

    uint64_t signal_mask; /* the program's, between actor_enter and actor_leave */
    bool is_busy;

    struct gpu_use use_at_pipe; /* when the thread last made a pipe */
    /* From here on, the fields are cleared when a thread takes the actor. */
    bool has_recorded;
    bool may_wait;        /* see pollers.h */
    unsigned open_phases; /* a bit for each phase that the C API has begun */
    uint64_t phase_start_ns[PHASE_COUNT];
    uint64_t explicit_ns;         /* the total of the C API's phases that have ended */
    int64_t inferred_ops;         /* since the last sharing_finish_op */
    struct lock_file *blocked_on; /* during a blocking call on a GPU lock; else NULL */
    struct open_file *watched[ACTOR_MAX_WATCHED];
    struct inference inference;
    struct trial trial;
    struct wait_lines wait_lines;

    _Alignas(8) char scratch[PATH_MAX]; /* too large for a hook's stack */
};

extern __thread struct actor *actor_self
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/*
 * Returns the calling thread's actor, or NULL if nothing is to be recorded. Signals are
 * blocked until actor_leave, so that a handler's hooks never find it half updated: make no
 * call that may block in between. All in between is a look (core/looks.h).
 */
struct actor *actor_enter(void);
void actor_leave(struct actor *actor);

/* Whether the thread holds a lock that is, or may prove to be, a GPU lock. */
static inline bool actor_is_in_section(const struct actor *actor)
{
    return actor->inference.depth || actor->trial.hold;
}

/* Whether the thread has opened a file that it may lock by a raw system call. */
static inline bool actor_is_watching(const struct actor *actor)
{
    for (unsigned i = 0; i < ACTOR_MAX_WATCHED; i++)
        if (actor->watched[i])
            return true;
    return false;
}

/* Whether the thread's sleeps must be timed: it holds, awaits or watches a lock, or polls VRAM. */
static inline bool actor_is_attentive(const struct actor *actor)
{
    return actor_is_watching(actor) || actor->trial.count || !infer_is_idle(&actor->inference);
}

/* The process's device memory has changed to `live_bytes`. A growth may be what a poller awaited.
 */
void actors_note_memory(uint64_t live_bytes, bool has_grown);
uint64_t actors_live_bytes(void);

/* At the end of its thread: closes the wait in progress, and frees the actor for reuse. */
void actor_retire(struct actor *actor);

void actors_after_fork(void);

#endif
