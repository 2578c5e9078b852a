/* One slower kernel is lost in the sum of a large family. This finds it by its figures. */
#ifndef COMMAND_GATE_BASELINE_MATCHING_SLOWER_H
#define COMMAND_GATE_BASELINE_MATCHING_SLOWER_H

#include "command/gate/baseline/changes.h"

/*
 * The new members that match no old one, against the old ones that match no new one; or NULL,
 * unless they are only some of `members` and hold a rise in the time of `whole`, which is their
 * sum.
 */
struct subject *slower_part(struct pool *pool, const struct list *members,
                            const struct subject *whole);

#endif
