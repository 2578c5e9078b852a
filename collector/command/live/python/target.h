/*
 * A running Python process, as its record shows it, and the way into its memory.
 *
 * A read of that memory waits for a lock that a stuck driver call may hold for good. So only an
 * errand (os/errand.h) reads, and a target has nothing but copies and pointers into the mapping.
 */
#ifndef COMMAND_LIVE_PYTHON_TARGET_H
#define COMMAND_LIVE_PYTHON_TARGET_H

#include "base/peek.h"
#include "command/live/live_record.h"
#include "record/python_outside.h"
#include "record/thread.h"

struct python_target {
    pid_t pid;
    struct python_layout layout;
    const struct record_header *header;
    const struct record_python *python;
    struct record_python_outside *outside;
};

/* As of the latest look. False unless it runs, and has an interpreter that is understood. */
bool python_target_of(const struct live_record *live, struct python_target *target);

struct target_thread {
    const struct record_thread *record;
    struct record_python_thread *python;
};

/* Of struct target_thread: those that have not ended. The list lasts until the next look. */
struct list python_target_threads(const struct live_record *live);

/* Relaxed: a walk rejects a torn pair. */
static inline struct python_state python_state_in(const struct python_state *shown)
{
    return (struct python_state){__atomic_load_n(&shown->address, __ATOMIC_RELAXED),
                                 __atomic_load_n(&shown->ident, __ATOMIC_RELAXED)};
}

/* False if that is not allowed, or the pid has come to mean another process or program. */
bool python_target_open(const struct python_target *target, struct peek *peek);

/* Leaves the record's mapping to an errand that was given up on. The next look makes another. */
void python_target_abandon(struct live_record *live);

#endif
