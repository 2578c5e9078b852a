/*
 * Notices the uses of a ledger that the phases cannot account for, and lists them under `missed`.
 * They come from a lock that reaches further than the thread that took it.
 */
#ifndef SHIM_SHARING_SCRIPTS_BLIND_SPOTS_H
#define SHIM_SHARING_SCRIPTS_BLIND_SPOTS_H

#include "sharing/locks/actor.h"

/* A thread that holds no lock has opened `file`, which has the name of a ledger. */
void blind_spots_ledger_opened(struct actor *actor, const struct open_file *file);

void blind_spots_after_fork(void);

#endif
