/* The taking and releasing of locks, however it came to be known. */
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

/* Ends a hold, by a call that lasted from `start_ns` to `end_ns`. `flags` are the event's. */
void locking_release(struct actor *actor, const struct hold *hold, uint64_t start_ns,
                     uint64_t end_ns, unsigned flags);

/* Ends what an unlock of `claim` through `file` ends. */
void locking_unlock(struct actor *actor, struct open_file *file, const struct record_claim *claim,
                    uint64_t start_ns, uint64_t end_ns, unsigned flags);

/* Ends what the closing of one of the file's descriptors ends. */
void locking_close(struct actor *actor, struct open_file *file, uint64_t start_ns, uint64_t end_ns,
                   unsigned flags);

/* `fd` has turned up anew, so its last file was closed where no hook saw it. */
void locking_forget(struct actor *actor, int fd);

/* Whether a wait in a call or a gap was for another holder, and not the scheduler's doing. */
bool locking_was_contended(uint64_t waited_ns, uint64_t switches);

#endif
