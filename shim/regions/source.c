/* What the regions do when the record opens, at a thread's end, and at fork, exec and exit. */
#include "core/sources.h"
#include "regions/counters.h"
#include "regions/lending.h"
#include "regions/memory.h"
#include "regions/ranges.h"
#include "regions/sampler.h"
#include "regions/tests.h"
#include "regions/visits.h"

static void after_fork(void)
{
    counters_after_fork();
    labels_after_fork();
    lending_after_fork();
    memory_after_fork();
    ranges_after_fork();
    sampler_after_fork();
    tests_after_fork();
    tree_after_fork();
    visits_after_fork();
}

static void process_ends(enum record_end how)
{
    (void)how;
    sampler_process_ends();
}

const struct source regions_source = {
    .record_opened = sampler_record_opened,
    .thread_ends = visits_thread_ends,
    .after_fork = after_fork,
    .process_ends = process_ends,
    .exec_failed = sampler_exec_failed,
};
