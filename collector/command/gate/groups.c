#include "command/gate/groups.h"

void groups_add(struct pool *pool, struct groups *groups, uint64_t hash, void *item)
{
    struct list *group = index_find(&groups->by_hash, hash, NULL, NULL);
    if (!group) {
        group = pool_alloc(pool, sizeof *group);
        index_add(pool, &groups->by_hash, hash, group);
        list_append(pool, &groups->all, group);
    }
    list_append(pool, group, item);
}
