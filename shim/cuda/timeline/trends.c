#include "cuda/timeline/trends.h"

#include "core/hash_table.h"
#include "core/recorder.h"
#include "cuda/timeline/trend.h"

enum { NS_PER_MS = 1000000 };

_Static_assert(sizeof(struct record_cuda_trend) == RECORD_ENTRY_ALIGN, "a trend has one line");

struct trend_row {
    uint64_t tally;
    struct record_cuda_trend *trend; /* NULL if the record had no room */
};

static struct hash_table trends;

static void add_trend(const struct record_cuda_tally *tally, uint32_t now_ms)
{
    struct trend_row *row = hash_table_add(&trends, tally->id, sizeof *row);
    if (!row || !(row->trend = recorder_alloc(sizeof *row->trend)))
        return;
    row->trend->tally = tally->id;
    trend_start(row->trend, &tally->samples, now_ms);
    recorder_publish(row->trend, RECORD_CUDA_TREND, 0);
}

void trends_take(const struct record_cuda_tally *tally, double ns, uint64_t now_ticks,
                 double ago_ns)
{
    /* A child that a signal handler has forked returns into the hook with no record. */
    const struct record_header *header = recorder_header();
    if (!header || tally->kind > TALLY_GRAPH)
        return;
    uint64_t now_ns = record_instant_ns(&header->clock, now_ticks);
    uint32_t end_ms = (uint32_t)((now_ns - (ago_ns > 0 ? (uint64_t)ago_ns : 0)) / NS_PER_MS);
    const struct trend_row *row = hash_table_find(&trends, tally->id);
    if (!row && trend_can_start(&tally->samples))
        add_trend(tally, end_ms);
    else if (row && row->trend)
        trend_learn(row->trend, ns, end_ms);
}

void trends_after_fork(void)
{
    trends = (struct hash_table){0};
}
