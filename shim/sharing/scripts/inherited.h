/*
 * The GPU locks that this process has only because it inherited their descriptors. It says nothing
 * of one unless it outlasts the lock's taker, or unlocks it: see record/keepers.h. That needs
 * GPUPROF_DIR, where its record meets the taker's.
 */
#ifndef SHIM_SHARING_SCRIPTS_INHERITED_H
#define SHIM_SHARING_SCRIPTS_INHERITED_H

#include "base/lock_line.h"
#include "sharing/locks/actor.h"

/* Finds the locks that came through an exec. */
void inherited_start(void);
void inherited_after_fork(void);

/* The lock on `file`, if it has one that was inherited. */
bool inherited_lock(struct actor *actor, const struct open_file *file, struct lock_line *line);

/* Just before the file's last descriptor is closed, by a call, an exec or the process's end. */
void inherited_let_go(struct actor *actor, const struct open_file *file);

/* `claim` was unlocked at `now_ns`. `line` is what inherited_lock gave before that. */
void inherited_unlocked(struct actor *actor, const struct open_file *file,
                        const struct lock_line *line, const struct record_claim *claim,
                        uint64_t now_ns);

#endif
