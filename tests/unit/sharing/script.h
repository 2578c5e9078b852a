/* Plays a thread's events into inference, and sums what comes out. */
#ifndef TESTS_SHARING_SCRIPT_H
#define TESTS_SHARING_SCRIPT_H

#include "sharing/infer/trial.h"

#define MS UINT64_C(1000000)
#define GIB (UINT64_C(1) << 30)

struct player {
    struct inference inference;
    struct trial trial;
    bool is_on_trial;
    uint64_t now_ns;
    uint64_t gpu_calls;
    struct gpu_use use;
    uint64_t free_bytes; /* of 16 GiB; 1 at first */
    uint64_t long_sleep_ns;
    unsigned flags;
    uint32_t last_hold;
    uint32_t holds[8];
    unsigned depth;

    uint64_t counts[PHASE_COUNT];
    uint64_t total_ns[PHASE_COUNT];
    int64_t ops;
    uint64_t abandoned;
    uint64_t unknown;
    uint64_t waits; /* for locks */
    uint64_t wait_ns;
    uint64_t awaited_inode;
    uint64_t room_ns;
    uint64_t vram_ns;
    uint64_t waited_until_ns;
    uint64_t gpu_work_holds;
    uint64_t slept_ns;
};

void player_start(struct player *player);

/*
 * Each letter is an event of 1 ms on gpu.lock, unless it says otherwise:
 *   L won   B won after blocking   x lost   X lost after blocking   l, y won, lost another lock
 *   U released   q query   s sleep   S sleep of long_sleep_ns, a minute at first
 *   r, w, f, c: read, write, fsync, close of gpu.json;  R, W, C: the same of state.txt
 *   t write of a temporary file;  m, M: its rename to gpu.json, to state.txt;  o write of another
 *   Of children: Q nvidia-smi   P a query that it counts   T a time-out   K a hold that only looked
 *   A adopted   [ ] an explicit phase   $ the thread ends
 * These are no events:
 *   . 1 ms of nothing   _ 1 s of nothing   F after 1 ms a child's flock takes over
 *   g GPU work   G the same by another thread   J by a new child
 *   a, b: allocates 1 GiB, 2 MiB   d frees all   +, -, 0: others free 1 GiB, leave 1 GiB, free all
 *   The process: ! fails   / is killed   e execs
 */
void play(struct player *player, const char *script);

/* The six counts and the ops, as "1 0 0 0 1 0 / 1". */
const char *player_counts(const struct player *player);

#endif
