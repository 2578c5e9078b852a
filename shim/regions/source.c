#include "core/missed.h"
#include "core/sources.h"
#include "core/symbols.h"
#include "core/window.h"
#include "regions/counters.h"
#include "regions/memory.h"
#include "regions/ranges.h"
#include "regions/sampler.h"
#include "regions/visits.h"
#include "stacks/stacks.h"

/* Weak, or the library would need the loader by name. */
#pragma weak _r_debug

/* NVTX or ctypes may load the library by itself. Behind libc, its hooks are never called. */
static bool is_preloaded(void)
{
    const struct link_map *self = symbols_self();
    const struct link_map *object = _r_debug.r_map;
    while (object && object != self && !symbols_find_in(object, "gnu_get_libc_version"))
        object = object->l_next;
    return !object || object == self;
}

static void record_opened(void)
{
    if (!is_preloaded())
        missed_add(RECORD_MISSED_COUNTS,
                   "processes without the library in LD_PRELOAD: their GPU work was not seen", 1);
    window_record_opened();
    sampler_record_opened();
}

static void after_fork(void)
{
    counters_after_fork();
    memory_after_fork();
    ranges_after_fork();
    sampler_after_fork();
    stacks_after_fork();
    tree_after_fork();
    visits_after_fork();
    window_after_fork();
}

static void process_ends(enum record_end how)
{
    (void)how;
    sampler_process_ends();
    window_process_ends();
}

static void exec_failed(void)
{
    sampler_exec_failed();
    window_exec_failed();
}

const struct source annotations_source = {
    .record_opened = record_opened,
    .thread_ends = visits_thread_ends,
    .after_fork = after_fork,
    .process_ends = process_ends,
    .exec_failed = exec_failed,
};
