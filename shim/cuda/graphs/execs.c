#include "cuda/graphs/execs.h"

#include <pthread.h>
#include <string.h>

#include "core/private.h"
#include "core/recorder.h"
#include "cuda/driver/account.h"
#include "cuda/graphs/contents.h"

/*
 * The same kernels at other grid or copy sizes take another time, so each variant has its own entry
 * in the record. Data-dependent sizes are unbounded, so further variants share one entry.
 */
enum { MAX_SIZES = 64 };

struct exec {
    uint64_t handle;
    struct contents contents;
    uint64_t entered_signature; /* contents.signature when summary.graph was last looked up */
};

struct graph_row {
    uint64_t signature;
    struct record_cuda_graph *graph;
    unsigned sizes; /* in `by_kernels`: the rows of `by_work` that have these kernels */
};

/* Scratch space for reading a graph. Readers are reused through `spare_readers`, never freed. */
struct reader {
    struct nodes nodes;
    struct reader *next_spare;
};

static struct {
    pthread_mutex_t lock; /* no driver call is made under it */
    struct hash_table execs;
    struct exec unknown; /* stands for graphs whose instantiation was not seen */
    struct reader *spare_readers;
    /* The record's graph entries by signature, so that instantiating in a loop adds no more. */
    struct hash_table by_work;
    struct hash_table by_kernels;
    uint32_t graph_count;
} state;

static struct record_cuda_graph *make_graph(const struct contents *contents)
{
    size_t kernels_bytes = contents->kernel_count * sizeof *contents->kernels;
    struct record_cuda_graph *graph = recorder_alloc(sizeof *graph + kernels_bytes);
    if (!graph)
        return NULL;
    graph->number = state.graph_count++;
    graph->kernel_count = contents->kernel_count;
    if (kernels_bytes)
        memcpy(graph->kernels, contents->kernels, kernels_bytes);
    recorder_publish(graph, RECORD_CUDA_GRAPH, 0);
    return graph;
}

static struct graph_row *row_for(const struct contents *contents)
{
    struct graph_row *row = hash_table_find(&state.by_work, contents->signature | 1);
    if (row)
        return row;
    row = hash_table_add(&state.by_kernels, contents->kernels_signature | 1, sizeof *row);
    if (!row || row->sizes == MAX_SIZES)
        return row;
    row->sizes++;
    return hash_table_add(&state.by_work, contents->signature | 1, sizeof *row);
}

/*
 * Finds or makes the graph's entry in the record. Done at instantiation and launch, not at each
 * change of a node: the states between two launches never run.
 */
static void enter_in_record(struct exec *exec)
{
    struct exec_summary *summary = &exec->contents.summary;
    struct graph_row *row = row_for(&exec->contents);
    if (!row)
        account_no_memory();
    else if (!row->graph)
        row->graph = make_graph(&exec->contents);
    if (row && row->graph && row->graph != summary->graph)
        row->graph->instantiations++;
    summary->graph = row ? row->graph : NULL;
    exec->entered_signature = exec->contents.signature | 1;
}

static struct exec *lock_exec(CUgraphExec handle)
{
    pthread_mutex_lock(&state.lock);
    return hash_table_find(&state.execs, (uintptr_t)handle);
}

static void unlock(void)
{
    pthread_mutex_unlock(&state.lock);
}

/* Under the lock. */
static void give_back(struct reader *reader)
{
    if (!reader)
        return;
    reader->next_spare = state.spare_readers;
    state.spare_readers = reader;
}

/* NULL if there is no memory. */
static struct reader *read_graph(CUgraph graph)
{
    pthread_mutex_lock(&state.lock);
    struct reader *reader = state.spare_readers;
    if (reader)
        state.spare_readers = reader->next_spare;
    unlock();
    reader = reader ? reader : private_alloc(sizeof *reader);
    if (!reader || nodes_read(&reader->nodes, graph))
        return reader;
    pthread_mutex_lock(&state.lock);
    give_back(reader);
    unlock();
    return NULL;
}

void exec_made(CUgraphExec handle, CUgraph graph)
{
    struct contents contents;
    exec_forget(handle);
    struct reader *reader = read_graph(graph);
    bool is_made = reader && contents_make(&contents, reader->nodes.all, reader->nodes.count);
    pthread_mutex_lock(&state.lock);
    give_back(reader);
    struct exec *exec =
        is_made ? hash_table_add(&state.execs, (uintptr_t)handle, sizeof *exec) : NULL;
    if (exec) {
        exec->contents = contents;
        enter_in_record(exec);
    } else if (is_made) {
        contents_free(&contents);
    }
    unlock();
}

static struct node *find_node(const struct exec *exec, CUgraphNode handle)
{
    return exec ? contents_find(&exec->contents, handle) : NULL;
}

/*
 * Replaces `count` nodes from `first` on, paired by order as the driver pairs them. The driver has
 * accepted the update, so unequal counts mean that part of a graph could not be read: all the nodes
 * then become NODE_UNSEEN.
 */
static void replace_run(struct contents *contents, size_t first, size_t count,
                        const struct reader *fresh)
{
    bool can_pair = fresh && fresh->nodes.count == count;
    for (size_t i = 0; i < count && first + i < contents->node_count; i++)
        contents_replace(contents, &contents->nodes[first + i],
                         can_pair ? fresh->nodes.all[i] : (struct node){.kind = NODE_UNSEEN});
}

void exec_updated(CUgraphExec exec_handle, CUgraph graph)
{
    struct reader *fresh = read_graph(graph);
    struct exec *exec = lock_exec(exec_handle);
    if (exec)
        replace_run(&exec->contents, 0, exec->contents.node_count, fresh);
    give_back(fresh);
    unlock();
}

void exec_set_child(CUgraphExec exec_handle, CUgraphNode handle, CUgraph child)
{
    struct reader *fresh = read_graph(child);
    struct exec *exec = lock_exec(exec_handle);
    const struct node *node = find_node(exec, handle);
    if (node && node->kind == NODE_CHILD)
        replace_run(&exec->contents, (size_t)(node - exec->contents.nodes) + 1, node->detail,
                    fresh);
    give_back(fresh);
    unlock();
}

void exec_set_node(CUgraphExec exec_handle, CUgraphNode handle, struct node node)
{
    struct exec *exec = lock_exec(exec_handle);
    struct node *old = find_node(exec, handle);
    if (old)
        contents_replace(&exec->contents, old, node);
    unlock();
}

void exec_set_any_node(CUgraphExec exec, CUgraphNode handle, const CUgraphNodeParams *any)
{
    /* Each later version of these parameters begins with the one before. */
    union {
        CUDA_KERNEL_NODE_PARAMS_v2 kernel;
        CUDA_MEMSET_NODE_PARAMS fill;
    } earlier;
    memcpy(&earlier, &any->kernel, sizeof earlier);
    if (any->type == CU_GRAPH_NODE_TYPE_KERNEL)
        exec_set_node(exec, handle, node_of_kernel(&earlier.kernel));
    else if (any->type == CU_GRAPH_NODE_TYPE_MEMSET)
        exec_set_node(exec, handle, node_of_memset(&earlier.fill));
    else if (any->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        exec_set_node(exec, handle, node_of_copy(&any->memcpy.copyParams));
    else if (any->type == CU_GRAPH_NODE_TYPE_GRAPH)
        exec_set_child(exec, handle, any->graph.graph);
}

void exec_enable_node(CUgraphExec exec_handle, CUgraphNode handle, bool enabled)
{
    struct exec *exec = lock_exec(exec_handle);
    struct node *node = find_node(exec, handle);
    if (node)
        contents_enable(&exec->contents, node, enabled);
    unlock();
}

void exec_forget(CUgraphExec handle)
{
    struct exec *exec = lock_exec(handle);
    if (exec) {
        contents_free(&exec->contents);
        hash_table_remove(&state.execs, exec);
    }
    unlock();
}

void exec_summarise(CUgraphExec handle, struct exec_summary *summary)
{
    struct exec *exec = lock_exec(handle);
    if (!exec) {
        exec = &state.unknown;
        exec->contents.summary.unseen_nodes = 1;
        exec->contents.signature = UINT64_MAX; /* not that of an empty graph */
    }
    if (exec->entered_signature != (exec->contents.signature | 1))
        enter_in_record(exec);
    *summary = exec->contents.summary;
    unlock();
}

bool exec_memory_node(CUgraphExec handle, size_t nth, struct node *node)
{
    struct exec *exec = lock_exec(handle);
    const struct node *found = exec ? contents_memory_node(&exec->contents, nth) : NULL;
    if (found)
        *node = *found;
    unlock();
    return found != NULL;
}

void execs_after_fork(void)
{
    memset(&state, 0, sizeof state);
}
