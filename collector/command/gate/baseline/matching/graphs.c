/* Graphs whose signatures differ are matched by ever less of what they hold, never by their ids. */
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "command/gate/baseline/matching/figures.h"
#include "command/gate/baseline/matching/joining.h"
#include "command/gate/baseline/matching/matching.h"
#include "command/gate/rules/pattern.h"
#include "command/os/printf.h"

/* What two graphs must have in common, besides their number of kernel nodes. */
struct graph_likeness {
    enum {
        SAME_NAMES,         /* the first half of the signature */
        SAME_LASTING_NAMES, /* of the kernels that their rows list */
        SAME_FAMILIES,
        SAME_CERTAIN_FAMILIES, /* but for those that a row lists only since their names sort first
                                */
        NOTHING_KNOWN,         /* one of them has no signature */
        MOSTLY_SAME_FAMILIES,  /* see is_edit_of; their numbers of nodes may differ */
    } kernels;
    bool layout;
    bool launches;
    const struct index *identities; /* of struct kernel_identity, by a kernel's name */
};

static int64_t nodes_at(const struct profile_graph *graph, size_t place)
{
    return ((const struct profile_graph_kernel *)graph->kernels.items[place])->nodes;
}

static size_t certain_kernels(const struct profile_graph *graph)
{
    size_t count = graph->kernels.count;
    double listed = 0;
    for (size_t i = 0; i < count; i++)
        listed += (double)nodes_at(graph, i);
    while (listed < (double)graph->kernel_nodes && count > 0 &&
           nodes_at(graph, count - 1) == nodes_at(graph, graph->kernels.count - 1))
        count--;
    return count;
}

static uint64_t hash_kernel(const struct profile_graph *graph, size_t place,
                            const struct graph_likeness *likeness)
{
    const struct profile_graph_kernel *kernel = graph->kernels.items[place];
    uint64_t name = hash_in_lower_case(kernel->name);
    const struct kernel_identity *identity = index_find(likeness->identities, name, NULL, NULL);
    if (!identity)
        return name;
    return hash_in_lower_case(likeness->kernels == SAME_LASTING_NAMES ? identity->whole
                                                                      : identity->stem);
}

static uint64_t hash_kernels(const struct profile_graph *graph,
                             const struct graph_likeness *likeness)
{
    size_t count =
        likeness->kernels == SAME_CERTAIN_FAMILIES ? certain_kernels(graph) : graph->kernels.count;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += hash_kernel(graph, i, likeness) * (uint64_t)nodes_at(graph, i);
    return sum;
}

/*
 * Whether most of the old graph's listed nodes are of families that the new one has too. One that
 * grew may have taken in launches from elsewhere; if it did not, the job's counts rise.
 */
static bool is_edit_of(struct pool *pool, const struct profile_graph *new,
                       const struct profile_graph *old, const struct graph_likeness *likeness)
{
    struct groups families = {0};
    for (size_t i = 0; i < new->kernels.count; i++)
        groups_add(pool, &families, hash_kernel(new, i, likeness), new->kernels.items[i]);
    double balance = 0;
    for (size_t i = 0; i < old->kernels.count; i++) {
        bool is_kept = index_find(&families.by_hash, hash_kernel(old, i, likeness), NULL, NULL);
        balance += (is_kept ? 1 : -1) * (double)nodes_at(old, i);
    }
    return balance > 0 && new->kernel_nodes <= old->kernel_nodes;
}

/* 0 is like nothing. */
static uint64_t hash_graph(const struct subject *subject, const void *context)
{
    const struct graph_likeness *likeness = context;
    const struct profile_graph *graph = subject->graph;
    uint64_t hash = hash_number(hash_text(0, "graph"), (uint64_t)graph->kernel_nodes);
    if (graph->id == MIXED_GRAPH_ID || (likeness->layout && !graph->layout))
        return 0;
    if (likeness->kernels == MOSTLY_SAME_FAMILIES)
        return 1;
    if (likeness->layout)
        hash = hash_number(hash, hash_in_lower_case(graph->layout));
    if (likeness->kernels == NOTHING_KNOWN)
        return hash;
    if (likeness->kernels == SAME_NAMES)
        return graph->signature ? hash_bytes(hash, graph->signature, strcspn(graph->signature, "-"))
                                : 0;
    return graph->kernels.count > 0 ? hash_number(hash, hash_kernels(graph, likeness)) : 0;
}

static double log_pace(const struct figures *figures)
{
    return log1p(figures->time_ns / fmax(1, figures->launches));
}

static int fastest_first(const void *left, const void *right)
{
    double a = log_pace(left), b = log_pace(right);
    return a != b ? (a > b) - (a < b) : figures_order(left, right);
}

static double distance(const struct figures *one, const struct figures *other)
{
    return fabs(log_pace(one) - log_pace(other));
}

static void join_pair(struct pool *pool, struct subject *old, struct subject *new)
{
    struct list olds = {.items = (void **)&old, .count = 1};
    struct list news = {.items = (void **)&new, .count = 1};
    *new = *subjects_summed(pool, new, &olds, &news);
    for (size_t i = 0; i < new->change_count; i++)
        new->changes[i].subject = new;
    old->present[OLD] = false;
}

/* Pairs them in the order of their time for one launch. The side with more skips the least alike.
 */
static void pair_by_pace(struct pool *pool, const struct list *alike,
                         const struct graph_likeness *likeness)
{
    struct list sides[SIDES] = {{0}, {0}};
    bool lacks_signature = false;
    for (size_t i = 0; i < alike->count; i++) {
        struct figures *figures = alike->items[i];
        list_append(pool, &sides[figures->subject->present[NEW] ? NEW : OLD], figures);
        lacks_signature |= !figures->subject->graph->signature;
    }
    if ((likeness->launches && sides[OLD].count != sides[NEW].count) ||
        (likeness->kernels == NOTHING_KNOWN && !lacks_signature))
        return;
    list_sort(pool, &sides[OLD], fastest_first);
    list_sort(pool, &sides[NEW], fastest_first);
    int more = sides[OLD].count > sides[NEW].count ? OLD : NEW;
    void **many = sides[more].items;
    size_t spare = sides[more].count - sides[!more].count;
    for (size_t i = 0; i < sides[!more].count; i++, many++) {
        const struct figures *one = sides[!more].items[i];
        for (; spare > 0 && distance(many[1], one) <= distance(many[0], one); spare--)
            many++;
        const struct figures *other = *many;
        struct subject *old = (more == OLD ? other : one)->subject;
        struct subject *new = (more == OLD ? one : other)->subject;
        if (likeness->kernels != MOSTLY_SAME_FAMILIES ||
            is_edit_of(pool, new->graph, old->graph, likeness))
            join_pair(pool, old, new);
    }
}

static void pair_alike(struct pool *pool, struct list *graphs,
                       const struct graph_likeness *likeness)
{
    struct groups alike = {0};
    for (size_t i = 0; i < graphs->count; i++) {
        struct subject *graph = graphs->items[i];
        uint64_t hash =
            graph->present[OLD] == graph->present[NEW] ? 0 : hash_graph(graph, likeness);
        if (!hash)
            continue;
        struct figures *figures = figures_of(pool, graph, graph->present[NEW] ? NEW : OLD);
        if (likeness->launches)
            hash = hash_bytes(hash, &figures->launches, sizeof figures->launches);
        groups_add(pool, &alike, hash, figures);
    }
    for (size_t i = 0; i < alike.all.count; i++)
        pair_by_pace(pool, alike.all.items[i], likeness);
    size_t kept = 0;
    for (size_t i = 0; i < graphs->count; i++) {
        struct subject *graph = graphs->items[i];
        if (graph->present[OLD] || graph->present[NEW])
            graphs->items[kept++] = graph;
    }
    graphs->count = kept;
}

static bool replays_moved(struct pool *pool, const struct list *graphs)
{
    bool rose = false, fell = false;
    for (size_t i = 0; i < graphs->count; i++) {
        rose |= subject_rise(pool, graphs->items[i], "launches") > 0;
        fell |= subject_rise(pool, graphs->items[i], "launches") < 0;
    }
    return rose && fell;
}

/*
 * A server keeps a graph of the same kernels for each size of batch, and its scheduler decides
 * which it replays. Then they are compared as one, and singly only where the replays stayed.
 */
static void join_batch_sizes(struct pool *pool, struct list *graphs)
{
    struct groups alike = {0};
    struct list all = *graphs;
    for (size_t i = 0; i < all.count; i++) {
        uint64_t hash = hash_graph(all.items[i], &(struct graph_likeness){.kernels = SAME_NAMES});
        groups_add(pool, &alike, hash ? hash : i + 1, all.items[i]);
    }
    *graphs = (struct list){0};
    for (size_t i = 0; i < alike.all.count; i++) {
        const struct list *sizes = alike.all.items[i];
        bool moved = replays_moved(pool, sizes);
        for (size_t k = 0; k < sizes->count; k++)
            if (!moved || subject_rise(pool, sizes->items[k], "launches") == 0)
                list_append(pool, graphs, sizes->items[k]);
        if (!moved)
            continue;
        struct subject *whole = subjects_summed(pool, sizes->items[0], sizes, sizes);
        const char *signature = whole->graph->signature;
        whole->label = pool_printf(pool, "%.*s-*", (int)strcspn(signature, "-"), signature);
        list_append(pool, graphs, whole);
    }
}

void match_graphs(struct pool *pool, struct list *graphs, const struct list *kernels)
{
    struct index identities = {0};
    for (size_t i = 0; i < kernels->count && graphs->count > 0; i++) {
        struct subject *kernel = kernels->items[i];
        uint64_t name = hash_in_lower_case(kernel->key);
        if (!index_find(&identities, name, NULL, NULL))
            index_add(pool, &identities, name, &kernel->identity);
    }
    for (int layout = 1; layout >= 0; layout--) {
        struct graph_likeness likeness = {.layout = layout, .identities = &identities};
        int last = layout ? SAME_CERTAIN_FAMILIES : NOTHING_KNOWN;
        for (int level = SAME_NAMES; level <= last; level++) {
            likeness.kernels = level;
            if (layout)
                join_aliases(pool, graphs, hash_graph, &likeness);
            for (int launches = 1; launches >= 0; launches--) {
                likeness.launches = launches;
                pair_alike(pool, graphs, &likeness);
            }
        }
    }
    pair_alike(pool, graphs,
               &(struct graph_likeness){MOSTLY_SAME_FAMILIES, .launches = true,
                                        .identities = &identities});
    join_batch_sizes(pool, graphs);
}
