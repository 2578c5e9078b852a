#include "driver/graph_exec.h"

#include <inttypes.h>
#include <stdlib.h>

#include "driver/capture.h"
#include "driver/memory.h"

static struct table executables = {.object_bytes = sizeof(struct CUgraphExec_st),
                                   .capacity = 1 << 16};

/* Gives the count so far. With no `steps` it only counts. */
static size_t flatten(CUgraph graph, struct step *steps, size_t count)
{
    for (CUgraphNode node = graph->first; node; node = node->next) {
        if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH) {
            size_t first = count;
            count = flatten(node->work.child, steps, count);
            for (size_t i = first; steps && i < count; i++)
                steps[i].parent = node;
            continue;
        }
        if (steps)
            steps[count] = (struct step){node, NULL, true, node->work};
        count++;
    }
    return count;
}

struct step *steps_of(CUgraph graph, size_t *count)
{
    struct step *steps = zeroed(flatten(graph, NULL, 0), sizeof *steps);
    *count = flatten(graph, steps, 0);
    return steps;
}

CUresult executable_check(CUgraphExec executable)
{
    return table_has(&executables, executable) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult instantiate(CUgraphExec *made, CUgraph graph, unsigned long long flags)
{
    static uint32_t ids;
    TRY(graph_check(graph));
    TRY(GIVE(made, table_add(&executables)));
    (*made)->id = ++ids;
    (*made)->flags = flags;
    (*made)->steps = steps_of(graph, &(*made)->count);
    return CUDA_SUCCESS;
}

static CUresult instantiate_with(CUgraphExec *made, CUgraph graph,
                                 CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    if (!parameters)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult result = instantiate(made, graph, parameters->flags);
    parameters->hErrNode_out = NULL;
    parameters->result_out = result ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return result;
}

static CUresult destroy(CUgraphExec executable)
{
    TRY(executable_check(executable));
    free(executable->steps);
    table_remove(&executables, executable);
    return CUDA_SUCCESS;
}

/* The allocations of the last launch must be gone, unless the graph was told to free them. */
static CUresult free_leftovers(CUgraphExec executable)
{
    for (struct step *step = executable->steps; step < executable->steps + executable->count;
         step++) {
        if (step->work.type != CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
            !block_at(step->work.allocation.dptr)->charged)
            continue;
        if (!(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH))
            return CUDA_ERROR_INVALID_VALUE;
        TRY(memory_free(step->work.allocation.dptr));
    }
    return CUDA_SUCCESS;
}

static CUresult launch(CUgraphExec executable, CUstream stream)
{
    TRY(stream_open(stream, &stream) ?: stream_wait_for_place(stream));
    TRY(executable_check(executable));
    if (stream->capture)
        return capture_break(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(free_leftovers(executable));
    uint64_t busy_before_ns = stream->busy_ns;
    for (size_t i = 0; i < executable->count; i++)
        if (executable->steps[i].enabled)
            TRY(work_run(stream, &executable->steps[i].work, true));
    stream_take_place(stream);
    log_line("graph id=%u ns=%" PRIu64, executable->id, stream->busy_ns - busy_before_ns);
    return CUDA_SUCCESS;
}

ENTRY(cuGraphInstantiate, , 10000, CONTEXT,
      (CUgraphExec * made, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_bytes),
      instantiate(made, graph, 0))
ENTRY(cuGraphInstantiate, _v2, 11000, CONTEXT,
      (CUgraphExec * made, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_bytes),
      instantiate(made, graph, 0))
ENTRY(cuGraphInstantiateWithFlags, , 11040, CONTEXT,
      (CUgraphExec * made, CUgraph graph, unsigned long long flags),
      instantiate(made, graph, flags))
TWINS(cuGraphInstantiateWithParams, , _ptsz, 12000, CONTEXT,
      (CUgraphExec * made, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
      instantiate_with(made, graph, parameters))
ENTRY(cuGraphExecDestroy, , 10000, INITIALIZED, (CUgraphExec executable), destroy(executable))
TWINS(cuGraphLaunch, , _ptsz, 10000, INITIALIZED | LAUNCH_TIME,
      (CUgraphExec executable, CUstream stream), launch(executable, stream))
TWINS(cuGraphUpload, , _ptsz, 11010, INITIALIZED, (CUgraphExec executable, CUstream stream),
      executable_check(executable) ?: stream_open(stream, &stream))
ENTRY(cuGraphExecGetFlags, , 12000, INITIALIZED, (CUgraphExec executable, cuuint64_t *flags),
      executable_check(executable) ?: GIVE(flags, executable->flags))
