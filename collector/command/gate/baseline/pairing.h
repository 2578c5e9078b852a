/* Joins a subject that has gone with one that is new, where they are the same under two keys. */
#ifndef COMMAND_GATE_BASELINE_PAIRING_H
#define COMMAND_GATE_BASELINE_PAIRING_H

#include "command/gate/baseline/changes.h"

/* Names that differ in letter case are different subjects, but a baseline reads alike in any. */
void pair_respelled(struct pool *pool, struct list *subjects);

/* Graphs whose sizes changed, and those of a profile that has no signatures. */
void pair_graphs(struct pool *pool, struct list *graphs);

#endif
