#include "cuda/graphs/contents.h"

#include "core/private.h"

enum change { LEAVES = -1, JOINS = 1 };

struct place_row {
    uint64_t key;
    uint32_t place;
};

static uint64_t mix(uint64_t value)
{
    uint64_t hash = hash_table_mix(value);
    hash = hash_table_mix(hash ^ hash >> 32);
    return hash ^ hash >> 32;
}

static uint64_t kind_and_size(const struct node *node)
{
    uint64_t size_class = node->size_class + 64 - (unsigned)__builtin_clzll(node->bytes | 1);
    return size_class << 8 | node->kind;
}

static uint64_t signature_of(const struct node *node)
{
    return mix((uint64_t)node->detail << 32 | kind_and_size(node));
}

static bool does_work(const struct node *node)
{
    return !node->disabled && node->kind != NODE_IDLE && node->kind != NODE_CHILD;
}

/* No key may be 0, which is the id of the unknown name. */
static uint64_t name_key(uint32_t name)
{
    return (uint64_t)name + 1;
}

static struct place_row *row_of_kernel(const struct contents *contents, uint32_t name)
{
    return hash_table_find(&contents->kernel_places, name_key(name));
}

/* A kernel with no nodes left is removed, so the list never outgrows the number of nodes. */
static void count_kernel(struct contents *contents, uint32_t name, enum change change)
{
    struct place_row *row = row_of_kernel(contents, name);
    if (!row) {
        row = hash_table_add(&contents->kernel_places, name_key(name), sizeof *row);
        row->place = contents->kernel_count++;
        contents->kernels[row->place] = (struct record_graph_kernel){.name = name};
    }
    struct record_graph_kernel *kernel = &contents->kernels[row->place];
    kernel->nodes += change;
    if (kernel->nodes == 0) {
        *kernel = contents->kernels[--contents->kernel_count];
        row_of_kernel(contents, kernel->name)->place = row->place;
        hash_table_remove(&contents->kernel_places, row);
    }
    contents->summary.kernel_nodes += change;
    contents->kernels_signature += change * mix(name_key(name));
}

static void count_work(struct exec_summary *summary, const struct node *node, enum change change)
{
    struct exec_work *work = summary->work;
    while (work < summary->work + summary->work_count && work->kind != node->detail)
        work++;
    if (work == summary->work + summary->work_count)
        summary->work[summary->work_count++] = (struct exec_work){.kind = node->detail};
    work->count += change;
    work->bytes += change * node->bytes;
    if (work->count == 0)
        *work = summary->work[--summary->work_count];
}

static bool changes_memory(const struct node *node)
{
    return !node->disabled && (node->kind == NODE_ALLOC || node->kind == NODE_FREE);
}

static void count_node(struct contents *contents, const struct node *node, enum change change)
{
    if (!does_work(node))
        return;
    contents->signature += change * signature_of(node);
    if (node->kind == NODE_KERNEL)
        count_kernel(contents, node->detail, change);
    else if (node->kind == NODE_WORK)
        count_work(&contents->summary, node, change);
    else if (changes_memory(node))
        contents->summary.memory_nodes += change;
    else
        contents->summary.unseen_nodes += change;
}

static void set_node(struct contents *contents, struct node *node, struct node fresh)
{
    contents->memory_places_are_stale |= changes_memory(node) != changes_memory(&fresh);
    count_node(contents, node, LEAVES);
    *node = fresh;
    count_node(contents, node, JOINS);
}

static void *carve(char **room, size_t bytes)
{
    *room += bytes;
    return *room - bytes;
}

bool contents_make(struct contents *contents, const struct node *nodes, size_t count)
{
    size_t nodes_bytes = count * sizeof *contents->nodes;
    size_t table_bytes = hash_table_bytes_for(count, sizeof(struct place_row));
    size_t kernels_bytes = count * sizeof *contents->kernels;
    size_t places_bytes = count * sizeof *contents->memory_places;
    size_t bytes = nodes_bytes + 2 * table_bytes + kernels_bytes + places_bytes;
    char *room = private_map(bytes);
    if (!room)
        return false;
    *contents = (struct contents){.node_count = count, .mapped_bytes = bytes};
    contents->nodes = carve(&room, nodes_bytes);
    contents->node_places =
        hash_table_in(carve(&room, table_bytes), count, sizeof(struct place_row));
    contents->kernel_places =
        hash_table_in(carve(&room, table_bytes), count, sizeof(struct place_row));
    contents->kernels = carve(&room, kernels_bytes);
    contents->memory_places = carve(&room, places_bytes);
    for (size_t i = 0; i < count; i++) {
        set_node(contents, &contents->nodes[i], nodes[i]);
        struct place_row *row =
            hash_table_add(&contents->node_places, (uintptr_t)nodes[i].handle, sizeof *row);
        if (row)
            row->place = (uint32_t)i;
    }
    return true;
}

void contents_free(struct contents *contents)
{
    private_unmap(contents->nodes, contents->mapped_bytes);
}

void contents_hash_sizes(const struct contents *contents, struct record_cuda_graph_sizes *sizes)
{
    /* A graph whose instantiation was not seen has no nodes, but differs from an empty one. */
    sizes->others = contents->summary.unseen_nodes;
    for (size_t i = 0; i < contents->node_count; i++) {
        const struct node *node = &contents->nodes[i];
        if (!does_work(node))
            continue;
        /* Any other detail, a name's id or a device's ordinal, holds in this process only. */
        uint64_t work_kind = node->kind == NODE_WORK ? node->detail : 0;
        uint32_t hash = (uint32_t)record_graph_hash(work_kind << 32 | kind_and_size(node));
        if (node->kind == NODE_KERNEL)
            sizes->kernels[row_of_kernel(contents, node->detail)->place] += hash;
        else
            sizes->others += hash;
    }
}

struct node *contents_find(const struct contents *contents, CUgraphNode handle)
{
    const struct place_row *row = hash_table_find(&contents->node_places, (uintptr_t)handle);
    return row ? &contents->nodes[row->place] : NULL;
}

void contents_replace(struct contents *contents, struct node *node, struct node fresh)
{
    fresh.handle = node->handle;
    fresh.disabled = node->disabled;
    set_node(contents, node, fresh);
}

void contents_enable(struct contents *contents, struct node *node, bool enabled)
{
    struct node fresh = *node;
    fresh.disabled = !enabled;
    set_node(contents, node, fresh);
}

/* The driver lets no update change a node's type, so as a rule the list is made once. */
static void list_memory_nodes(struct contents *contents)
{
    uint32_t *next = contents->memory_places;
    for (size_t i = 0; i < contents->node_count; i++)
        if (changes_memory(&contents->nodes[i]))
            *next++ = (uint32_t)i;
    contents->memory_places_are_stale = false;
}

const struct node *contents_memory_node(struct contents *contents, size_t nth)
{
    if (nth >= contents->summary.memory_nodes)
        return NULL;
    if (contents->memory_places_are_stale)
        list_memory_nodes(contents);
    return &contents->nodes[contents->memory_places[nth]];
}
