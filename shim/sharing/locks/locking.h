/*
 * Updates the holds and feeds inference when a lock is taken or released, whether a hook saw the
 * call or it was found out later from /proc.
 */
#ifndef SHIM_SHARING_LOCKS_LOCKING_H
#define SHIM_SHARING_LOCKS_LOCKING_H

#include "sharing/locks/actor.h"
#include "sharing/locks/holds.h"

/* The descriptor's file, tracked from now on and with its `lock` set; or NULL. */
struct open_file *locking_identify(struct actor *actor, int fd);

/* A claim on all of the file. */
struct record_claim locking_claim(const struct open_file *file, enum claim_family family);

/* `event` is EVENT_WON, EVENT_LOST or EVENT_ADOPT, with its times, flags and claim. */
void locking_attempt(struct actor *actor, struct open_file *file, struct sharing_event *event);

/* At the end of a hold: counts it as `replaced` if the path no longer names the locked file. */
void locking_check_name(const struct hold *hold, uint64_t end_ns);

/* Ends a hold, by a call that lasted from `start_ns` to `end_ns`. `flags` are the event's. */
void locking_release(struct actor *actor, const struct hold *hold, uint64_t start_ns,
                     uint64_t end_ns, unsigned flags);

/* Ends the holds that an unlock of `claim` through `file` releases. */
void locking_unlock(struct actor *actor, struct open_file *file, const struct record_claim *claim,
                    uint64_t start_ns, uint64_t end_ns, unsigned flags);

/* Ends the holds that closing one of the file's descriptors releases. */
void locking_close(struct actor *actor, struct open_file *file, uint64_t start_ns, uint64_t end_ns,
                   unsigned flags);

/* The number `fd` has been reused, so any file tracked under it was closed without a hook. */
void locking_forget(struct actor *actor, int fd);

/* Ends the holds of GPU locks whose descriptors were closed without a hook. */
void locking_forget_closed(struct actor *actor);

/*
 * Whether an attempt that took `waited_ns` blocked on another holder, and was not just preempted.
 * `switches` is the thread's count of voluntary context switches before the attempt.
 */
bool locking_was_contended(uint64_t waited_ns, uint64_t switches);

#endif
