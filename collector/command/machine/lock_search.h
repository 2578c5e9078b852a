/* Finds the process behind a lock, in /proc/locks and in the descriptors of every process. */
#ifndef COMMAND_MACHINE_LOCK_SEARCH_H
#define COMMAND_MACHINE_LOCK_SEARCH_H

#include <sys/types.h>

#include "base/list.h"
#include "base/lock_line.h"

/* /proc/locks at one instant. Set `pool` and `proc`; it is read when it is first needed. */
struct lock_list {
    struct pool *pool;
    const char *proc; /* where procfs is mounted */
    pid_t converter;  /* a waiter that converts its own lock, which is then ignored; or 0 */
    bool keeps_full_commands;
    bool is_read;
    bool is_readable;
    struct list lines; /* of struct lock_line */
};

/* Whether /proc/locks has `pid` blocked on the claim's file. If so, sets `claim->family`. */
bool lock_search_is_blocked(struct lock_list *locks, pid_t pid, struct record_claim *claim);

/* Whether any lock in /proc/locks conflicts with the claim. */
bool lock_search_is_listed(struct lock_list *locks, const struct record_claim *claim);

/* Whether process `pid` has a descriptor with a lock that conflicts with the claim. */
bool lock_search_still_holds(const struct lock_list *locks, pid_t pid,
                             const struct record_claim *claim);

/* The same, at little cost if it is descriptor `fd`. Sets that, and the lock's listed pid. */
bool lock_search_holds_at(const struct lock_list *locks, pid_t pid, int32_t *fd,
                          const struct record_claim *claim, int32_t *locker);

/* Sets the sighting's verdict, and its pid, uid and command if a holder is found. */
void lock_search_holder(struct lock_list *locks, const struct record_claim *claim,
                        struct record_sighting *sighting);

/*
 * Whether a process still has the lock `held`: the sighting's, on any descriptor, or else on `fd`
 * any but `taker`, if that is not 0. Describes it in the sighting, and sets `fd`.
 */
bool lock_search_keeper(struct lock_list *locks, const struct lock_line *held, int32_t *fd,
                        pid_t taker, struct record_sighting *sighting);

#endif
