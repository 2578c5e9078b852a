#include "command/gate/baseline/pairing.h"

#include <string.h>

#include "base/hash.h"
#include "command/gate/rules/pattern.h"

/*
 * Takes a subject that has gone and one that is new for the same, if `likeness` gives both the same
 * hash. 0 is like nothing.
 */
static void join_alike(struct pool *pool, struct list *subjects,
                       uint64_t (*likeness)(const struct subject *subject))
{
    struct index only_new = {0}; /* lists of those not yet joined, the next one last */
    struct list all = *subjects;
    for (size_t i = all.count; i-- > 0;) {
        struct subject *subject = all.items[i];
        uint64_t hash = subject->present[OLD] ? 0 : likeness(subject);
        struct list *alike = index_find(&only_new, hash, NULL, NULL);
        if (hash && !alike) {
            alike = pool_alloc(pool, sizeof *alike);
            index_add(pool, &only_new, hash, alike);
        }
        if (hash)
            list_append(pool, alike, subject);
    }
    *subjects = (struct list){0};
    for (size_t i = 0; i < all.count; i++) {
        struct subject *subject = all.items[i];
        struct list *alike =
            subject->present[NEW] ? NULL : index_find(&only_new, likeness(subject), NULL, NULL);
        if (!alike || alike->count == 0) {
            list_append(pool, subjects, subject);
            continue;
        }
        struct subject *twin = alike->items[--alike->count];
        twin->present[OLD] = true;
        for (size_t k = 0; k < twin->change_count; k++) {
            twin->changes[k].runs[OLD] = subject->changes[k].runs[OLD];
            twin->changes[k].own[OLD] = subject->changes[k].own[OLD];
        }
    }
}

static uint64_t by_spelling(const struct subject *subject)
{
    return hash_in_lower_case(subject->key);
}

void pair_respelled(struct pool *pool, struct list *subjects)
{
    join_alike(pool, subjects, by_spelling);
}

/* The same kernels at other sizes. */
static uint64_t by_kernels(const struct subject *subject)
{
    const char *signature = subject->graph->signature;
    return signature ? hash_bytes(1, signature, strcspn(signature, "-")) : 0;
}

/* All that a stored profile with no signatures says of a graph. */
static uint64_t by_number(const struct subject *subject)
{
    return hash_number(hash_number(1, (uint64_t)subject->graph->id),
                       (uint64_t)subject->graph->kernel_nodes);
}

void pair_graphs(struct pool *pool, struct list *graphs)
{
    join_alike(pool, graphs, by_kernels);
    bool lacks_signatures = false;
    for (size_t i = 0; i < graphs->count; i++) {
        const struct profile_graph *graph = ((struct subject *)graphs->items[i])->graph;
        lacks_signatures |= !graph->signature && graph->id != MIXED_GRAPH_ID;
    }
    if (lacks_signatures)
        join_alike(pool, graphs, by_number);
}
