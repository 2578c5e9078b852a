/*
 * A tally counts one thread's launches of one graph, or of one kernel in one size class. Copies and
 * memsets have tallies only for their device time.
 */
#ifndef SHIM_CUDA_TIMING_TALLIES_H
#define SHIM_CUDA_TIMING_TALLIES_H

#include "cuda/driver/account.h"
#include "cuda/driver/call.h"

/* Made on first use. NULL if there is no room. */
struct record_cuda_tally *tally_get(struct shim_thread *thread, uint32_t subject,
                                    enum tally_kind kind, unsigned size_class);

/* Records that one of the tally's 8-bit histogram buckets has overflowed. */
void tally_carry(struct shim_thread *thread, const struct record_cuda_tally *tally,
                 unsigned bucket);

static inline unsigned tally_bucket(uint64_t ns)
{
    unsigned bucket = duration_bucket(ns);
    return ns <= UINT32_MAX || bucket < CUDA_TALLY_BUCKETS ? bucket : CUDA_TALLY_BUCKETS - 1;
}

static inline void tally_add(struct shim_thread *thread, struct record_cuda_tally *tally,
                             uint64_t ns)
{
    tally->launches++;
    tally->total_ns += ns;
    if (__builtin_expect(~ns > tally->inverted_min_ns, 0))
        tally->inverted_min_ns = ~ns;
    if (__builtin_expect(ns > tally->max_ns, 0))
        tally->max_ns = ns;
    size_t pending = tally->pending_bucket;
    tally->pending_bucket = tally_bucket(ns) + 1;
    if (__builtin_expect(pending != 0, 1) &&
        __builtin_expect(++tally->buckets[pending - 1] == 0, 0))
        tally_carry(thread, tally, (unsigned)pending - 1);
}

/*
 * Call it before tally_add: notes in the backlog (record/cuda.h) that this launch entered `queue`
 * at `stamp`. Returns the queues, a bit each, for which launches at the same stamp can skip this.
 */
static inline uint64_t tally_add_to_backlog(struct record_cuda_tally *tally, unsigned queue,
                                            uint64_t stamp)
{
    struct record_backlog *backlog = &tally->backlog;
    const uint64_t *stamps = account_process()->confirmed_stamps;
    uint64_t queues = UINT64_C(1) << queue;
    uint64_t confirmed = __builtin_expect(backlog->queues == queues, 1)
                             ? __atomic_load_n(&stamps[queue], __ATOMIC_RELAXED)
                             : record_backlog_confirmed(backlog, stamps);
    backlog->done = record_backlog_done(backlog, tally->launches, confirmed);
    if (__builtin_expect(confirmed > backlog->latest_stamp, 1)) {
        backlog->older = backlog->done;
    } else {
        queues |= backlog->queues;
        if (stamp != backlog->latest_stamp && backlog->done == backlog->older) {
            backlog->older = tally->launches;
            backlog->older_stamp = backlog->latest_stamp;
        }
    }
    backlog->latest_stamp = stamp;
    return backlog->queues = queues;
}

void tallies_after_fork(void);

#endif
