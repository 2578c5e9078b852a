/* Makes one subject of several. */
#ifndef COMMAND_GATE_BASELINE_MATCHING_JOINING_H
#define COMMAND_GATE_BASELINE_MATCHING_JOINING_H

#include "command/gate/baseline/changes.h"
#include "command/gate/groups.h"

size_t subject_runs(const struct subject *subject, int side);
bool subject_is_in_every_run(const struct subject *subject, int side);

/*
 * A subject that is named as `model`, with the sums of `old` and of `new` as its sides. A sum is
 * not known in a run where one of its parts is not.
 */
struct subject *subjects_summed(struct pool *pool, const struct subject *model,
                                const struct list *old, const struct list *new);

/* Takes subjects for the same if `likeness` gives them one hash, but for 0, and no run has two. */
void join_aliases(struct pool *pool, struct list *subjects,
                  uint64_t (*likeness)(const struct subject *subject, const void *context),
                  const void *context);

#endif
