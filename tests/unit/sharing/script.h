/* Plays a thread's events into inference, and sums what comes out. */
#ifndef TESTS_SHARING_SCRIPT_H
#define TESTS_SHARING_SCRIPT_H

#include "sharing/infer/trial.h"

#define MS UINT64_C(1000000)

struct player {
    struct inference inference;
    struct trial trial;
    bool is_on_trial;
    uint64_t now_ns;
    uint64_t gpu_calls;
    unsigned flags;
    uint32_t last_hold;
    uint32_t holds[8];
    unsigned depth;

    uint64_t counts[PHASE_COUNT];
    uint64_t total_ns[PHASE_COUNT];
    int64_t ops;
    uint64_t abandoned;
    uint64_t waits;
    uint64_t wait_ns;
    uint64_t gpu_work_holds;
    uint64_t slept_ns;
};

void player_start(struct player *player);

/*
 * Each letter is an event of 1 ms on gpu.lock, unless it says otherwise:
 *   L won   B won after blocking   x lost   y lost another lock   U released   q query   s sleep
 *   r, w, f, c: read, write, fsync, close of gpu.json;  R, W, C: the same of state.txt
 *   t write of a temporary file;  m, M: its rename to gpu.json, to state.txt;  o write of another
 *   a sleep while a child runs   Q query by a child   T a child takes over   A adopted
 *   K a child only looked
 *   g GPU work   . 1 ms of nothing   _ 1 s of nothing   [ ] an explicit phase   $ the thread ends
 */
void play(struct player *player, const char *script);

/* The six counts and the ops, as "1 0 0 0 1 0 / 1". */
const char *player_counts(const struct player *player);

#endif
