#include "report/merge/cuda/graphs.h"

#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "record/graph_sizes.h"

/* A process has at most 1,024 rows. This bounds a job whose many workers all have other graphs. */
enum { MAX_ROWS = 4096 };

struct recorded_graph {
    const struct record_cuda_graph *entry;
    size_t kernel_count;
    const char *signature;
    const char *layout;
};

static size_t items_in(const struct record_entry *entry, size_t head_bytes, size_t item_bytes)
{
    return entry->size_bytes > head_bytes ? (entry->size_bytes - head_bytes) / item_bytes : 0;
}

static const char *name_of(const struct record *record, const struct record_graph_kernel *kernel)
{
    const char *name = record_name(record, kernel->name);
    return name ? name : UNNAMED_KERNEL;
}

/* FNV-1a. Like record_graph_hash, and unlike hash_text, it is the same in every release. */
static uint64_t lasting_hash(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

static void add_hex(struct text *text, const char *prefix, uint64_t number, int digits)
{
    text_add(text, prefix);
    while (digits-- > 0)
        text_add_char(text, "0123456789abcdef"[number >> 4 * digits & 15]);
}

/* How many times `key` has been counted before. */
static uint64_t count_in(struct pool *pool, struct index *counts, uint64_t key)
{
    uint64_t *count = index_find(counts, key, NULL, NULL);
    if (!count) {
        count = pool_alloc(pool, sizeof *count);
        index_add(pool, counts, key, count);
    }
    return (*count)++;
}

/* Where `sizes` is NULL, graphs with the same kernels are told apart by their order. */
static const char *signature_of(const struct record *record, const struct recorded_graph *graph,
                                const struct record_cuda_graph_sizes *sizes, struct index *unsized)
{
    size_t sized = sizes ? items_in(&sizes->entry, sizeof *sizes, sizeof *sizes->kernels) : 0;
    uint64_t of_kernels = 0, of_sizes = sizes ? record_graph_hash(sizes->others) : 0;
    for (size_t i = 0; i < graph->kernel_count; i++) {
        const struct record_graph_kernel *kernel = &graph->entry->kernels[i];
        uint64_t name = record_graph_hash(lasting_hash(name_of(record, kernel)));
        of_kernels += name * kernel->nodes;
        of_sizes += i < sized ? record_graph_hash(name + sizes->kernels[i]) : 0;
    }
    struct text signature = {.pool = record->pool};
    add_hex(&signature, "k", of_kernels >> 16, 12);
    add_hex(&signature, sizes ? "-s" : "-n",
            sizes ? of_sizes >> 32 : count_in(record->pool, unsized, of_kernels), 8);
    return text_string(&signature);
}

static const char *layout_of(struct pool *pool, const struct record_cuda_graph_sizes *sizes)
{
    uint32_t of_kernels = 0;
    for (size_t i = 0; i < items_in(&sizes->entry, sizeof *sizes, sizeof *sizes->kernels); i++)
        of_kernels += sizes->kernels[i];
    struct text layout = {.pool = pool};
    add_hex(&layout, "", record_graph_hash((uint64_t)sizes->others << 32 | of_kernels), 8);
    return text_string(&layout);
}

static bool has_signature(const void *row, const void *signature)
{
    return strcmp(((const struct profile_graph *)row)->signature, signature) == 0;
}

static struct profile_graph *row_signed(const struct index *rows, const char *signature)
{
    return signature ? index_find(rows, hash_text(0, signature), has_signature, signature) : NULL;
}

static void index_row(struct pool *pool, struct index *rows, struct profile_graph *row)
{
    if (row->signature)
        index_add(pool, rows, hash_text(0, row->signature), row);
}

struct graph_reader graph_reader_of(struct cuda_merge *merge)
{
    const struct record *record = merge->record;
    struct graph_reader reader = {.merge = merge};
    struct index sizes_by_number = {0}, unsized = {0};
    struct list all_sizes =
        record_entries(record, RECORD_CUDA_GRAPH_SIZES, sizeof(struct record_cuda_graph_sizes));
    for (size_t i = 0; i < all_sizes.count; i++) {
        struct record_cuda_graph_sizes *sizes = all_sizes.items[i];
        index_add(record->pool, &sizes_by_number, sizes->number, sizes);
    }
    struct list entries =
        record_entries(record, RECORD_CUDA_GRAPH, sizeof(struct record_cuda_graph));
    for (size_t i = 0; i < entries.count; i++) {
        const struct record_cuda_graph *entry = entries.items[i];
        size_t room = items_in(&entry->entry, sizeof *entry, sizeof *entry->kernels);
        struct recorded_graph *graph = pool_alloc(record->pool, sizeof *graph);
        graph->entry = entry;
        graph->kernel_count = entry->kernel_count < room ? entry->kernel_count : room;
        const struct record_cuda_graph_sizes *sizes =
            index_find(&sizes_by_number, entry->number, NULL, NULL);
        if (entry->number != CUDA_MIXED_GRAPH)
            graph->signature = signature_of(record, graph, sizes, &unsized);
        graph->layout = sizes ? layout_of(record->pool, sizes) : NULL;
        index_add(record->pool, &reader.by_number, entry->number, graph);
    }
    const struct list *rows = &merge->profile->cuda.graphs;
    for (size_t i = 0; entries.count > 0 && i < rows->count; i++)
        index_row(record->pool, &reader.rows, rows->items[i]);
    return reader;
}

const struct record_graph_kernel *graph_kernels(const struct graph_reader *reader, uint32_t number,
                                                size_t *count)
{
    const struct recorded_graph *graph = index_find(&reader->by_number, number, NULL, NULL);
    *count = graph ? graph->kernel_count : 0;
    return graph ? graph->entry->kernels : NULL;
}

static int most_nodes_first(const void *left, const void *right)
{
    const struct profile_graph_kernel *a = left, *b = right;
    int order = larger_first(a->nodes, b->nodes);
    return order ? order : strcmp(a->name, b->name);
}

static void add_kernels(struct profile_graph *row, const struct graph_reader *reader,
                        uint32_t number)
{
    const struct record *record = reader->merge->record;
    size_t count;
    const struct record_graph_kernel *kernels = graph_kernels(reader, number, &count);
    struct profile_graph_kernel *named = pool_array(record->pool, count, sizeof *named);
    row->kernel_nodes = 0;
    for (size_t i = 0; i < count; i++) {
        named[i] = (struct profile_graph_kernel){.name = name_of(record, &kernels[i]),
                                                 .nodes = kernels[i].nodes};
        list_append(record->pool, &row->kernels, &named[i]);
        add_to(&row->kernel_nodes, kernels[i].nodes);
    }
    list_sort(record->pool, &row->kernels, most_nodes_first);
    row->kernels.count = count < GRAPH_NAMED_KERNELS ? count : GRAPH_NAMED_KERNELS;
}

static struct profile_graph *add_row(struct graph_reader *reader, uint32_t number,
                                     const struct recorded_graph *graph)
{
    struct profile *profile = reader->merge->profile;
    struct profile_graph probe;
    shape_init(&graph_shape, &probe);
    probe.id = MIXED_GRAPH_ID;
    if (number != CUDA_MIXED_GRAPH && profile->cuda.graphs.count < MAX_ROWS) {
        probe.id = number;
        probe.signature = graph ? graph->signature : NULL;
        probe.layout = graph ? graph->layout : NULL;
        add_kernels(&probe, reader, number);
    }
    struct profile_graph *row =
        shape_add(profile->pool, &profile->cuda.graphs, &graph_shape, &probe);
    index_row(reader->merge->record->pool, &reader->rows, row);
    return row;
}

struct profile_graph *graph_row(struct graph_reader *reader, uint32_t number)
{
    const struct recorded_graph *graph = index_find(&reader->by_number, number, NULL, NULL);
    const char *signature = graph ? graph->signature : NULL;
    struct profile_graph *row = row_signed(&reader->rows, signature);
    if (!row)
        row = add_row(reader, number, graph);
    add_to(&row->instantiations, graph ? graph->entry->instantiations : 0);
    return row;
}

const char *graph_name(struct pool *pool, const struct profile_graph *graph)
{
    struct text name = {.pool = pool};
    text_add(&name, "graph ");
    text_add_int(&name, graph->id);
    return text_string(&name);
}

/* A row with no signature has first call on its id, since nothing else tells what it is. */
static int by_id(const void *left, const void *right)
{
    const struct profile_graph *a = left, *b = right;
    int order = compare_numbers(a->id, b->id);
    return order ? order : (a->signature != NULL) - (b->signature != NULL);
}

/* A row whose id is taken gets one after all the others. */
static void make_ids_unique(struct pool *pool, struct list *rows)
{
    list_sort(pool, rows, by_id);
    int64_t last = ((const struct profile_graph *)rows->items[rows->count - 1])->id;
    const struct profile_graph *owner = NULL;
    for (size_t i = 0; i < rows->count; i++) {
        struct profile_graph *row = rows->items[i];
        if (owner && row->id == owner->id)
            row->id = last = profile_sum(last, 1);
        else
            owner = row;
    }
    list_sort(pool, rows, by_id);
}

static void rename_queued(struct pool *pool, const struct list *queued, const struct index *rows)
{
    for (size_t i = 0; i < queued->count; i++) {
        struct profile_queued *one = queued->items[i];
        const struct profile_graph *row = row_signed(rows, one->graph);
        if (row)
            one->name = graph_name(pool, row);
    }
}

void finish_graphs(struct profile *profile)
{
    struct pool *pool = profile->pool;
    struct list apart = profile->cuda.graphs, *rows = &profile->cuda.graphs;
    if (apart.count == 0)
        return;
    *rows = (struct list){0};
    struct index by_signature = {0};
    for (size_t i = 0; i < apart.count; i++) {
        struct profile_graph *row = apart.items[i];
        struct profile_graph *twin = row_signed(&by_signature, row->signature);
        if (twin) {
            shape_merge(pool, &graph_shape, twin, row);
            continue;
        }
        list_append(pool, rows, row);
        index_row(pool, &by_signature, row);
    }
    make_ids_unique(pool, rows);
    for (size_t i = 0; i < profile->job.processes.count; i++)
        rename_queued(pool, &profile_process(profile, (int64_t)i)->queued, &by_signature);
}
