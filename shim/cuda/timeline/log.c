#include "cuda/timeline/log.h"

#include "core/clock.h"
#include "core/private.h"

/*
 * A replay may take only a small part of the thread's time. One that fills half of its ring faster
 * than this, as no real driver lets it, loses steps until the next replay that is due anyway.
 */
enum { FASTEST_STEP_NS = 150 };

static struct log_ring *rings; /* stored with release order */

bool log_open(struct log *log)
{
    struct log_ring *ring = private_alloc(sizeof *ring);
    if (!ring)
        return false;
    ring->log = log;
    ring->next = __atomic_load_n(&rings, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&rings, &ring->next, ring, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    log->ring = ring;
    log_resume(log, clock_ticks());
    return true;
}

bool log_extend(struct log *log)
{
    if (!log->ring || log->lost)
        return false;
    uint32_t room = log_room(log);
    if (room >= LOG_ENTRIES / 2 + 2) {
        log->stop = log->head + room - LOG_ENTRIES / 2;
        return true;
    }
    if (clock_elapsed_ns(log->replayed_ticks, log->submitted_ticks) >=
        (uint64_t)FASTEST_STEP_NS * LOG_ENTRIES / 2)
        log->patience_ticks = 0;
    log->stop = log->head + (room >= 2 ? room : 0);
    return room >= 2;
}

void log_launch_at_stop(struct log *log, const struct record_cuda_tally *tally, unsigned queue)
{
    if (log_extend(log))
        log_launch(log, tally, queue, log->submitted_ticks);
    else
        log_lose(log, queue);
}

void log_resume(struct log *log, uint64_t now_ticks)
{
    union log_detail detail = {.loss = {log->lost_queues, log->lost}};
    log->replayed_ticks = now_ticks;
    log->stop = log->head;
    if (!log->lost || log_room(log) < LOG_ENTRIES / 2)
        return;
    log->lost = 0;
    log_step(log, STEP_LOSS, NULL, 0, log->submitted_ticks, detail);
    __atomic_store_n(&log->lost_queues, 0, __ATOMIC_RELAXED);
}

struct log_ring *log_rings(void)
{
    return __atomic_load_n(&rings, __ATOMIC_ACQUIRE);
}

void logs_after_fork(void)
{
    rings = NULL;
}
