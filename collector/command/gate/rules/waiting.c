#include "command/gate/rules/waiting.h"

#include "command/gate/rules/pattern.h"
#include "command/gate/rules/selection.h"

bool lists_waits(const struct field *field)
{
    return field->shape == &wait_shape || field->shape == &unfinished_op_shape;
}

bool can_be_waited_for(struct pool *pool, const struct profile_sharing *sharing,
                       const char *pattern)
{
    struct pattern glob = pattern_of(pool, pattern);
    return pattern_match(&glob, RESOURCE_LOCK) || pattern_match(&glob, RESOURCE_ROOM) ||
           pattern_match(&glob, RESOURCE_VRAM) ||
           items_matching(pool, &lock_shape, &sharing->locks, pattern).count > 0;
}
