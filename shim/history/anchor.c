#include "history/anchor.h"

#include "core/recorder.h"

/* A reading that takes longer was preempted. */
enum { READING_NS = 20000, READING_TRIES = 3 };

int64_t history_instant_ns(uint64_t ns)
{
    /* A child that a signal handler has forked returns into the hook with no record. */
    const struct record_header *header = recorder_header();
    return (int64_t)(header ? header->clock.origin_epoch_ns + (ns - header->clock.origin_ns) : ns);
}

void anchor_renew(struct record_anchor *anchor, uint64_t now_ticks)
{
    if (anchor->ns && clock_elapsed_ns(anchor->ticks, now_ticks) < ANCHOR_LIFE_NS)
        return;
    clock_refine();
    uint64_t ticks, ns;
    unsigned tries = 0;
    do {
        ticks = clock_ticks();
        ns = clock_now_ns();
    } while (++tries < READING_TRIES && clock_elapsed_ns(ticks, clock_ticks()) > READING_NS);
    /* The instant is that of `now_ticks`, which the caller is about to ask for. */
    __atomic_store_n(&anchor->ticks, now_ticks, __ATOMIC_RELAXED);
    __atomic_store_n(&anchor->ns, history_instant_ns(ns - clock_elapsed_ns(now_ticks, ticks)),
                     __ATOMIC_RELAXED);
}
