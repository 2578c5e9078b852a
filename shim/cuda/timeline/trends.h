/* The tallies' trends in the record. For the thread that replays the logs. */
#ifndef SHIM_CUDA_TIMELINE_TRENDS_H
#define SHIM_CUDA_TIMELINE_TRENDS_H

#include "record/cuda.h"

/* The tally has just been given a sample of `ns`, which ended `ago_ns` before `now_ticks`. */
void trends_take(const struct record_cuda_tally *tally, double ns, uint64_t now_ticks,
                 double ago_ns);

void trends_after_fork(void);

#endif
