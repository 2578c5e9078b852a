/*
 * A tally's plan: which of its launches are samples, and after which the thread is likely to pause.
 * Each launch is a sample by a chance that is fixed before it, and known. Pure.
 */
#ifndef SHIM_CUDA_TIMING_PLAN_H
#define SHIM_CUDA_TIMING_PLAN_H

#include <stdbool.h>

#include "record/cuda.h"

bool draw(double chance, uint64_t *random);

/*
 * Drawing by a chance that may change. After each draw, skip draw_skip turns; the next is then
 * drawn by the chance that draw_decide returns, which is 0 if it is not. It sets `drawn` to 0 where
 * it cuts a skip short.
 */
uint32_t draw_skip(double chance, float *drawn, uint64_t *random);
double draw_decide(double drawn, double chance, uint64_t *random);

/* Whether the coming launch is the tally's first, or stands in for a first that was put off. */
static inline bool plan_is_first(const struct record_cuda_tally *tally)
{
    return !tally->launches || tally->plan.chance == RECORD_PLAN_PUT_OFF;
}

/* In place of plan_draw, for a first launch that cannot be timed. The plan stays due. */
static inline void plan_put_off_first(struct record_cuda_tally *tally)
{
    tally->plan.next = (uint32_t)tally->launches + 1;
    tally->plan.chance = RECORD_PLAN_PUT_OFF;
}

/* The chance that a launch should have while the budget holds `level` events. Never 0. */
double plan_chance(const struct record_cuda_tally *tally, double level, bool is_settled);

/* Whether the coming launch is the one at which to draw again. */
static inline bool plan_is_due(const struct record_cuda_tally *tally)
{
    return (int32_t)((uint32_t)tally->launches + 1 - tally->plan.next) >= 0;
}

/*
 * For a launch that is due: the chance with which it is a sample, or 0 if it is none. `chance` is
 * the one that holds now.
 */
double plan_decide(const struct record_cuda_tally *tally, double chance, uint64_t *random);

/* After a launch that was due: draws the next. */
void plan_draw(struct record_cuda_tally *tally, double chance, uint64_t *random);

/* The thread stayed away for `ns` after the tally's latest launch. True if the plan has changed. */
bool plan_note_pause(struct record_cuda_tally *tally, double ns);

/* Whether a pause is likely after the coming launch. */
bool plan_expects_pause(const struct record_cuda_tally *tally);

/* How many launches may pass before the next that needs a look. */
int32_t plan_countdown(const struct record_cuda_tally *tally);

#endif
