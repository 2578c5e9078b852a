/*
 * A thread's part in sharing the GPU. A thread has one only while it has something going on, and
 * having one makes no record: a program that uses other locks alone must leave no trace.
 */
#ifndef SHIM_SHARING_LOCKS_ACTOR_H
#define SHIM_SHARING_LOCKS_ACTOR_H

#include <limits.h>

#include "sharing/infer/trial.h"
#include "sharing/locks/open_files.h"

enum { ACTOR_MAX_WATCHED = 4 };

struct actor {
    atomic_int tid; /* 0 while it is free */
    struct actor *next;
    struct record_waiter *waiter;

    uint64_t signal_mask; /* the program's, between actor_enter and actor_leave */
    bool is_busy;

    /* From here on it starts as zeroes for each thread. */
    uint64_t gpu_calls_at_pipe; /* of the process, when this thread last made a pipe */
    bool has_recorded;
    bool child_is_done;   /* a child told of its end before the sleep in hand */
    bool lent_op;         /* the op of a query on trial has been counted ahead */
    unsigned open_phases; /* a bit for each explicit phase */
    uint64_t phase_start_ns[PHASE_COUNT];
    uint64_t explicit_ns;
    int64_t inferred_ops;         /* since the program last finished an op itself */
    struct lock_file *blocked_on; /* during an announced lock call */
    struct open_file *watched[ACTOR_MAX_WATCHED];
    struct inference inference;
    struct trial trial;

    char scratch[PATH_MAX]; /* too large for a hook's stack */
};

extern __thread struct actor *actor_self
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/*
 * NULL means: record nothing. Signals are held back until actor_leave, so that a handler's own
 * calls find the actor whole; never keep one across a call that may block.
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

/* Whether its sleeps mean anything now. */
static inline bool actor_is_attentive(const struct actor *actor)
{
    return actor_is_watching(actor) || actor->trial.count || !infer_is_idle(&actor->inference);
}

/* Its thread has ended. */
void actor_retire(struct actor *actor);

void actors_after_fork(void);

#endif
