#include "cuda/timeline/log.h"

#include "core/clock.h"
#include "core/private.h"
#include "cuda/driver/account.h"
#include "record/options.h"

/*
 * A replay may take only a small part of a thread's time. So one that submits faster than this, as
 * no real driver lets it, is hurried: only its marks and samples are logged, and the rest is lost.
 * Its first entries are exempt: they cost little, and a short run has few samples to make up for
 * them.
 */
enum { FASTEST_STEP_NS = 200, PACED_ENTRIES = 128, UNHURRIED_ENTRIES = 16384 };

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
    log->replayed_ticks = log->paced_ticks = clock_ticks();
    return true;
}

void log_check_pace(struct log *log, uint64_t now_ticks)
{
    uint64_t steps = log->head - log->paced_head + log->lost + log->lost_since_paced;
    uint64_t ns = clock_elapsed_ns(log->paced_ticks, now_ticks);
    if (steps < PACED_ENTRIES && ns < (uint64_t)FASTEST_STEP_NS * PACED_ENTRIES)
        return;
    log->is_hurried = ns < FASTEST_STEP_NS * steps && log->head >= UNHURRIED_ENTRIES;
    log->paced_ticks = now_ticks;
    log->paced_head = log->head;
    log->lost_since_paced = -log->lost;
}

bool log_extend(struct log *log)
{
    if (!log->ring || log->lost || account_device_time() == DEVICE_TIME_OFF)
        return false;
    if (!log->is_hurried)
        log_check_pace(log, clock_ticks());
    uint32_t room = log_room(log), most = log->is_hurried ? 2 : PACED_ENTRIES;
    if (room <= LOG_ENTRIES / 2)
        log->patience_ticks = 0;
    log->stop = log->head + (room < 2 ? 0 : room < most ? room : most);
    return room >= 2;
}

void log_launch_at_stop(struct log *log, const struct record_cuda_tally *tally, unsigned queue)
{
    if (!log->lost && !log->is_hurried && log_extend(log) && !log->is_hurried) {
        log_launch(log, tally, queue, log->submitted_ticks);
        return;
    }
    log_lose(log, queue);
}

bool log_resume(struct log *log)
{
    union log_detail detail = {.loss = {log->lost_queues, log->lost}};
    if (!log->lost || log_room(log) < 2)
        return !log->lost;
    log->lost_since_paced += log->lost;
    log->lost = 0;
    log_step(log, STEP_LOSS, NULL, 0, log->submitted_ticks, detail);
    __atomic_store_n(&log->lost_queues, 0, __ATOMIC_RELAXED);
    return true;
}

struct log_ring *log_rings(void)
{
    return __atomic_load_n(&rings, __ATOMIC_ACQUIRE);
}

void logs_after_fork(void)
{
    rings = NULL;
}
