/* Launches of executable graphs. A graph is timed as a whole; its nodes count at each launch. */
#ifndef SHIM_CUDA_GRAPHS_REPLAY_H
#define SHIM_CUDA_GRAPHS_REPLAY_H

#include "cuda/driver/call.h"

void replay_prepare(struct call *call, CUgraphExec exec, CUstream stream);
void replay_done(struct call *call, CUgraphExec exec);

#endif
