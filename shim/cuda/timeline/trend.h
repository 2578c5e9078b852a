/* Follows one kernel's samples, to tell a slowdown from its usual variation. Pure. */
#ifndef SHIM_CUDA_TIMELINE_TREND_H
#define SHIM_CUDA_TIMELINE_TREND_H

#include "record/cuda.h"
#include "record/trend.h"

/* Whether the samples tell the usual time. It takes more of them if they vary. */
bool trend_can_start(const struct record_samples *samples);

/* For a zeroed trend. */
void trend_start(struct record_cuda_trend *trend, const struct record_samples *samples,
                 uint32_t now_ms);

void trend_learn(struct record_cuda_trend *trend, double ns, uint32_t now_ms);

#endif
