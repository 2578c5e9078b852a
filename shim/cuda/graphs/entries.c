#include "cuda/graphs/entries.h"

#include <string.h>

#include "core/recorder.h"
#include "cuda/driver/account.h"

/*
 * The same kernels at other grid or copy sizes take another time, so each variant has its own entry
 * in the record. Data-dependent sizes are unbounded, so further variants share one entry.
 */
enum { MAX_SIZES = 64 };

/*
 * So are data-dependent kernels. A server that keeps hundreds of graphs gets an entry for each, but
 * graphs that come and go get only SPARE_ENTRIES in all. The rest share the mixed entry.
 */
enum { SPARE_ENTRIES = 128, MAX_ENTRIES = 1024 };

struct graph_row {
    uint64_t signature;
    struct record_cuda_graph *graph;
    unsigned sizes; /* in `by_kernels`: the rows of `by_work` that have these kernels; else 0 */
};

struct replays_row {
    uint64_t key;
    struct record_cuda_replays *replays;
};

static struct {
    /* By signature, so that instantiating in a loop adds no more. */
    struct hash_table by_work;
    struct hash_table by_kernels;
    uint32_t count;
    struct record_cuda_graph *mixed;
    struct hash_table mixed_kernels;
} entries;

static struct record_cuda_graph *make(uint32_t number, const struct record_graph_kernel *kernels,
                                      uint32_t kernel_count)
{
    size_t kernels_bytes = kernel_count * sizeof *kernels;
    struct record_cuda_graph *graph = recorder_alloc(sizeof *graph + kernels_bytes);
    if (!graph)
        return NULL;
    graph->number = number;
    graph->kernel_count = kernel_count;
    if (kernels_bytes)
        memcpy(graph->kernels, kernels, kernels_bytes);
    recorder_publish(graph, RECORD_CUDA_GRAPH, 0);
    return graph;
}

static void add_sizes(uint32_t number, const struct contents *contents)
{
    struct record_cuda_graph_sizes *sizes =
        recorder_alloc(sizeof *sizes + contents->kernel_count * sizeof *sizes->kernels);
    if (!sizes)
        return;
    sizes->number = number;
    contents_hash_sizes(contents, sizes);
    recorder_publish(sizes, RECORD_CUDA_GRAPH_SIZES, 0);
}

static struct record_cuda_graph *find(const struct contents *contents)
{
    const struct graph_row *row = hash_table_find(&entries.by_work, contents->signature | 1);
    if (!row)
        row = hash_table_find(&entries.by_kernels, contents->kernels_signature | 1);
    return row ? row->graph : NULL;
}

static struct graph_row *add_row(const struct contents *contents)
{
    struct graph_row *row =
        hash_table_add(&entries.by_kernels, contents->kernels_signature | 1, sizeof *row);
    if (!row || row->sizes == MAX_SIZES)
        return row;
    row->sizes++;
    return hash_table_add(&entries.by_work, contents->signature | 1, sizeof *row);
}

struct record_cuda_graph *graph_entry_for(const struct contents *contents, size_t live_graphs)
{
    struct record_cuda_graph *known = find(contents);
    if (known)
        return known;
    if (entries.count >= SPARE_ENTRIES + live_graphs || entries.count >= MAX_ENTRIES) {
        if (!entries.mixed)
            entries.mixed = make(CUDA_MIXED_GRAPH, NULL, 0);
        return entries.mixed;
    }
    struct graph_row *row = add_row(contents);
    if (!row) {
        account_no_memory();
        return NULL;
    }
    if (row->sizes == 0)
        add_sizes(entries.count, contents);
    return row->graph = make(entries.count++, contents->kernels, contents->kernel_count);
}

static struct record_cuda_replays *replays_of(uint32_t name)
{
    /* No key may be 0, which is the id of the unknown name. */
    struct replays_row *row =
        hash_table_add(&entries.mixed_kernels, (uint64_t)name + 1, sizeof *row);
    if (!row) {
        account_no_memory();
        return NULL;
    }
    if (row->replays)
        return row->replays;
    row->replays = recorder_alloc(sizeof *row->replays);
    if (row->replays) {
        row->replays->name = name;
        recorder_publish(row->replays, RECORD_CUDA_REPLAYS,
                         offsetof(struct record_cuda_replays, runs));
    }
    return row->replays;
}

void graph_entries_count_mixed(const struct contents *contents)
{
    for (uint32_t i = 0; i < contents->kernel_count; i++) {
        struct record_cuda_replays *replays = replays_of(contents->kernels[i].name);
        if (replays)
            replays->runs += contents->kernels[i].nodes;
    }
}

void graph_entries_after_fork(void)
{
    memset(&entries, 0, sizeof entries);
}
