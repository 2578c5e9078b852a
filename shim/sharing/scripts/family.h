/*
 * The relay within a family of processes: a script and its children. A script waits by running
 * nvidia-smi, `flock -n` and sleep over and over. Each child leaves a note (notes.h) for its
 * parent, which reads it on reaping the child and treats it as an event of its own. A subshell that
 * never sleeps forwards its notes. What cannot wait for a child's end is a sign (signs.h).
 */
#ifndef SHIM_SHARING_SCRIPTS_FAMILY_H
#define SHIM_SHARING_SCRIPTS_FAMILY_H

#include "record/format.h"
#include "sharing/scripts/helpers.h"

enum family_role family_role(void);

/* Whether this is a shell or one of the helpers, none of which locks by a raw system call. */
bool family_is_script(void);

/* Whether this program is known to watch the GPU, as nvitop does. */
bool family_is_monitor(struct actor *actor);

bool family_has_children(void);

void family_start(void);
void family_child_ended(bool was_killed);

/*
 * With Python's os.popen a thread reads a child's output from a pipe, and sleeps before it reaps
 * the child. So a thread that has made a pipe also reads the notes before its next sleep.
 */
void family_before_sleep(struct actor *actor);

/*
 * This process is about to adopt a lock that a child took. It reads its notes without forwarding
 * them, and creates its notes file so that later children report to it.
 */
void family_take_charge(struct actor *actor);

/* If the thread has a wait that its children may take part in, lets them find it. */
void family_show_wait(struct actor *actor);

/* Tells the ancestors that poll that this process has taken the GPU. */
void family_took_gpu(void);

/* In flock(1): tells the script that this process continues its op, and counts it. */
void family_take_over(struct actor *actor, uint64_t now_ns);

/* In flock(1): sends a failed try to the parent. False if this process has to count it itself. */
bool family_hand_up_try(struct actor *actor, const struct sharing_event *event,
                        const struct lock_file *lock);

/* In `flock -w`, after an attempt timed out: passes the op to the script, which may try again. */
void family_hand_up_op(struct actor *actor, const struct sharing_event *lost);

/* Tells the parent that this process has used the ledger under a lock that it inherited. */
void family_tell_of_ledger(struct actor *actor);

void family_process_ends(struct actor *actor, enum record_end how);

/* At a helper's or subshell's exit: tells the parent if its one try has failed, or may have. */
void family_section_ended(struct actor *actor);

/* Leaves the hold on `fd` to the program that this process execs. False if it cannot. */
bool family_hand_on(struct actor *actor, int fd, uint64_t start_ns, const struct lock_file *lock);
void family_exec_failed(struct actor *actor);

void family_after_fork(void);

#endif
