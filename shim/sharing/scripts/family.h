/*
 * Phases that span processes. A script waits by running nvidia-smi, `flock -n` and sleep over and
 * over. These make no record: each leaves a note for its parent, which reads it on reaping them and
 * infers as if it had made the call itself. A subshell that never sleeps passes its notes on up.
 */
#ifndef SHIM_SHARING_SCRIPTS_FAMILY_H
#define SHIM_SHARING_SCRIPTS_FAMILY_H

#include "record/format.h"
#include "sharing/locks/actor.h"

enum family_role { ROLE_PROGRAM, ROLE_QUERY_TOOL, ROLE_SLEEP, ROLE_FLOCK, ROLE_SHELL };

enum family_role family_role(void);

/* Whether it is a program that only runs others: it takes no lock by a raw system call. */
bool family_is_script(void);

bool family_has_children(void);

void family_start(void);
void family_child_ended(void);

/* Python's os.popen reads a child's answer from a pipe, and sleeps before it reaps the child. */
extern __thread bool family_made_pipe
    __attribute__((tls_model("initial-exec"), visibility("hidden")));
void family_before_sleep(struct actor *actor);

/* This process is about to hold a lock for its children: from now on it keeps its notes. */
void family_take_charge(struct actor *actor);

/* In flock(1): tells the scripts above that their wait goes on, or ends, in this process. */
void family_take_over(struct actor *actor, uint64_t now_ns);

/* In flock(1): leaves a failed try to the parent. False if this process has to count it. */
bool family_hand_up_try(struct actor *actor, const struct sharing_event *event,
                        const struct lock_file *lock);

/* `flock -w` has counted an attempt that timed out. Its script may try again, so the op is the
 * script's. */
void family_hand_up_op(struct actor *actor, const struct sharing_event *lost);

void family_process_ends(struct actor *actor, enum record_end how);

/* In a script's child that exits: tells the script if the child's lock section was a failed try. */
void family_section_ended(struct actor *actor);

/* Leaves the hold on `fd` to the program that this process execs. False if it cannot. */
bool family_hand_on(struct actor *actor, int fd, uint64_t start_ns, const struct lock_file *lock);
void family_exec_failed(struct actor *actor);

void family_after_fork(void);

#endif
