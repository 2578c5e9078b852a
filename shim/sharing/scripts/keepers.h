/*
 * What children mean for the locks that this process has taken: they may keep one after it has let
 * go (record/keepers.h), or unlock it. The children's own side is in inherited.h.
 */
#ifndef SHIM_SHARING_SCRIPTS_KEEPERS_H
#define SHIM_SHARING_SCRIPTS_KEEPERS_H

#include "record/keepers.h"
#include "sharing/locks/actor.h"
#include "sharing/locks/holds.h"

void keepers_child_begins(void);

/* Just before the hold's last descriptor is closed: records a process that has the lock too. */
void keepers_search(struct actor *actor, const struct hold *hold);

/* Ends the holds that a child has unlocked: those through `file`, or all if that is NULL. */
void keepers_check_unlocked(struct actor *actor, const struct open_file *file);

/*
 * An entry with a claim on `lock`, to be filled in and then given to keepers_publish. NULL if
 * nothing is being recorded.
 */
struct record_keeper *keepers_add(struct lock_file *lock, const struct record_claim *claim);
void keepers_publish(struct record_keeper *keeper, enum keeper_state state);

void keepers_after_fork(void);

#endif
