/* Which items of a profile's list a rule's pattern stands for. */
#ifndef COMMAND_GATE_RULES_SELECTION_H
#define COMMAND_GATE_RULES_SELECTION_H

#include "report/profile/profile.h"

/* The items that match. A region inside another match is left out: that one includes its work. */
struct list items_matching(struct pool *pool, const struct shape *shape, const struct list *items,
                           const char *pattern);

/* A pattern that chooses the kernel among `kernels`, in later builds too. */
const char *kernel_pattern(struct pool *pool, const struct list *kernels,
                           const struct profile_kernel *kernel);

#endif
