#include "cuda/graphs/replay.h"

#include "core/missed.h"
#include "cuda/driver/account.h"
#include "cuda/driver/tempo.h"
#include "cuda/graphs/execs.h"
#include "cuda/memory/memory.h"
#include "cuda/timing/submissions.h"
#include "cuda/timing/tallies.h"
#include "regions/observe.h"

static bool is_mixed(const struct exec_summary *summary)
{
    return summary->graph->number == CUDA_MIXED_GRAPH;
}

void replay_prepare(struct call *call, CUgraphExec exec, CUstream stream)
{
    call_on(call, stream);
    if (call->captured)
        return;
    struct exec_summary *summary = &call->thread->cuda.replaying;
    exec_summarise(exec, summary);
    if (call->counts && summary->graph) {
        /* Mixed graphs are sampled apart by their count of kernels, as kernels are by grid size. */
        unsigned size_class = is_mixed(summary) ? size_class_of(summary->kernel_nodes) : 0;
        call->launch.tally =
            tally_get(call->thread, summary->graph->number, TALLY_GRAPH, size_class);
        call->launch.queue = queue_of(call->thread, call->stream);
    }
    submission_plan(call);
    submission_mark(call);
}

static void count_nodes(struct call *call, const struct exec_summary *summary)
{
    observe_graph_launch(call->thread, call->start_ticks, call->ns, summary->kernel_nodes);
    for (unsigned i = 0; i < summary->work_count; i++) {
        const struct exec_work *work = &summary->work[i];
        account_work(call->thread, work->kind, work->count, work->bytes, ACCOUNT_NO_TIME);
        if (work->kind != WORK_MEMSET)
            observe_copy(call->thread, work->count, work->bytes, 0, work->kind & COPY_PAGEABLE,
                         false);
    }
    if (summary->unseen_nodes)
        missed_add(RECORD_MISSED_COUNTS,
                   "launches of graphs with conditional or unreadable nodes, which are not counted",
                   1);
}

void replay_done(struct call *call, CUgraphExec exec)
{
    if (call->captured)
        return;
    const struct exec_summary *summary = &call->thread->cuda.replaying;
    tempo_launched(call, summary->kernel_nodes);
    account_progress(call->thread);
    if (call->launch.tally) {
        submission_log(call, 0);
        tally_add_to_backlog(call->launch.tally, call->launch.queue.index, queues_stamp_launch());
        tally_add(call->thread, call->launch.tally, call->ns);
        submission_end(call);
        if (is_mixed(summary))
            exec_count_mixed(exec);
    }
    if (call->counts)
        count_nodes(call, summary);

    struct node node;
    for (size_t i = 0; i < summary->memory_nodes && exec_memory_node(exec, i, &node); i++)
        if (node.kind == NODE_ALLOC)
            memory_replay_alloc(call, node.address, node.bytes, (CUdevice)node.detail);
        else
            memory_replay_free(call, node.address);
}
