/* The shapes of the structs in regions.h. */
#include "report/profile/regions.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field work_fields[] = {
    {MEMBER(profile_work, launches), FIELD_COUNT, .doc = "Kernels sent directly."},
    {MEMBER(profile_work, dispatch_ns), FIELD_NS, .doc = "Host time in kernel and graph launches."},
    {MEMBER(profile_work, graph_launches), FIELD_COUNT, .doc = "Graphs launched."},
    {MEMBER(profile_work, replayed_launches), FIELD_COUNT, .doc = "Kernels that those graphs ran."},
    {MEMBER(profile_work, syncs), FIELD_COUNT, .doc = "Synchronize calls."},
    {MEMBER(profile_work, sync_ns), FIELD_NS, .doc = "Time in them."},
    {MEMBER(profile_work, implicit_syncs), FIELD_COUNT, .doc = "Blocking copies and frees."},
    {MEMBER(profile_work, copies), FIELD_COUNT, .doc = "Copies in any direction."},
    {MEMBER(profile_work, copy_bytes), FIELD_BYTES, .doc = "What they moved."},
    {MEMBER(profile_work, copy_ns), FIELD_NS, .doc = "Host time in them."},
    {MEMBER(profile_work, pageable_copies), FIELD_COUNT,
     .doc = "Copies from or to pageable host memory."},
    {MEMBER(profile_work, allocs), FIELD_COUNT, .doc = "Allocations of device memory."},
    {MEMBER(profile_work, alloc_bytes), FIELD_BYTES, .doc = "What they reserved."},
    {MEMBER(profile_work, frees), FIELD_COUNT, .doc = "Frees of device memory."},
    {MEMBER(profile_work, memory_ns), FIELD_NS, .doc = "Time in allocations and frees."},
    {0},
};

const struct shape work_shape = {"work", sizeof(struct profile_work), work_fields, NULL};

static const struct field counter_fields[] = {
    {MEMBER(profile_counter, name), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "The program's name for it."},
    {MEMBER(profile_counter, value), FIELD_COUNT, .doc = "The sum, or the peak."},
    {0},
};

const struct shape counter_shape = {"counter", sizeof(struct profile_counter), counter_fields,
                                    NULL};

static const struct field peak_fields[] = {
    {MEMBER(profile_counter, name), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "The program's name for it."},
    {MEMBER(profile_counter, value), FIELD_COUNT, .merge = MERGE_MAX,
     .doc = "The highest value given."},
    {0},
};

const struct shape peak_shape = {"peak", sizeof(struct profile_counter), peak_fields, NULL};

static void finish_sampled(void *item)
{
    struct profile_sampled *sampled = item;
    if (sampled->elapsed_ns > 0)
        sampled->active_threads = (double)sampled->thread_ns / (double)sampled->elapsed_ns;
}

static const struct field sampled_fields[] = {
    {MEMBER(profile_sampled, samples), FIELD_COUNT,
     .doc = "Times that a thread was seen with this as its innermost region."},
    {MEMBER(profile_sampled, self_ns), FIELD_NS, .doc = "The time billed to those threads."},
    {MEMBER(profile_sampled, host_ns), FIELD_NS, .doc = "The part of it outside the calls below."},
    {MEMBER(profile_sampled, launch_ns), FIELD_NS, .doc = "The part in launches."},
    {MEMBER(profile_sampled, copy_ns), FIELD_NS, .doc = "The part in copies."},
    {MEMBER(profile_sampled, sync_ns), FIELD_NS, .doc = "The part in syncs and query spins."},
    {MEMBER(profile_sampled, lock_wait_ns), FIELD_NS,
     .doc = "The part spent waiting for a GPU lock."},
    {MEMBER(profile_sampled, thread_ns), FIELD_NS,
     .doc = "self_ns, with that of the regions inside it."},
    {MEMBER(profile_sampled, elapsed_ns), FIELD_NS, .doc = "Time for which any thread was in it."},
    {MEMBER(profile_sampled, per_run_ns), FIELD_NS, .nullable = true,
     .doc = "self_ns for each call of its outermost region."},
    {MEMBER(profile_sampled, share), FIELD_REAL, .nullable = true,
     .doc = "self_ns over its outermost region's thread_ns."},
    {MEMBER(profile_sampled, active_threads), FIELD_REAL, .nullable = true,
     .doc = "The average number of threads in it, while there were any."},
    {0},
};

const struct shape sampled_shape = {"sampled", sizeof(struct profile_sampled), sampled_fields,
                                    finish_sampled};

/* Merging adds counters up, which is wrong for those that are peaks. */
static void restore_peaks(const struct list *counters, const struct list *peaks)
{
    for (size_t i = 0; i < peaks->count; i++) {
        const struct profile_counter *peak = peaks->items[i];
        struct profile_counter *counter = shape_find(counters, &counter_shape, peak);
        if (counter)
            counter->value = peak->value;
    }
}

static void finish_region(void *item)
{
    struct profile_region *region = item;
    restore_peaks(&region->counters, &region->peaks);
}

static const struct field region_fields[] = {
    {MEMBER(profile_region, name), FIELD_TEXT, .doc = "Its name, with # in place of a counter."},
    {MEMBER(profile_region, path), FIELD_TEXTS, .merge = MERGE_KEY,
     .doc = "The names from the outermost region down to it."},
    {MEMBER(profile_region, kind), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "region (push and pop), range (start and end), mark or remote."},
    {MEMBER(profile_region, domain), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "Its NVTX domain; empty for none."},
    {MEMBER(profile_region, calls), FIELD_COUNT, .doc = "Visits, by all threads."},
    {MEMBER(profile_region, open_calls), FIELD_COUNT, .doc = "Those that had not ended."},
    {MEMBER(profile_region, total_ns), FIELD_NS, .doc = "Time in it, inside the window."},
    {MEMBER(profile_region, self_ns), FIELD_NS,
     .doc = "total_ns, less that of the regions inside it."},
    {MEMBER(profile_region, setup_ns), FIELD_NS,
     .doc = "Time from entry to the first launch, less copies."},
    {MEMBER(profile_region, first_ns), FIELD_NS, .nullable = true, .merge = MERGE_MAX,
     .doc = "The first visit; the longest such among processes."},
    {MEMBER(profile_region, visits), FIELD_OBJECT, .shape = &duration_shape,
     .doc = "The visits that ended."},
    {MEMBER(profile_region, work), FIELD_INLINE, .shape = &work_shape,
     .doc = "What its own threads did in it; for a range, all threads."},
    {MEMBER(profile_region, other_threads), FIELD_OBJECT, .shape = &work_shape,
     .doc = "What other threads did meanwhile, unless that was in a step of their own."},
    {MEMBER(profile_region, transient_allocations), FIELD_COUNT,
     .doc = "Allocations made and freed within one visit."},
    {MEMBER(profile_region, live_bytes), FIELD_BYTES,
     .doc = "Device memory allocated in it and not yet freed."},
    {MEMBER(profile_region, peak_bytes), FIELD_BYTES, .merge = MERGE_MAX,
     .doc = "The most that live_bytes has been in one process."},
    {MEMBER(profile_region, growing_calls), FIELD_COUNT,
     .doc = "Visits after the first that ended with more live_bytes than any before them."},
    {MEMBER(profile_region, growth_bytes), FIELD_BYTES,
     .doc = "The most live_bytes at the end of a visit, less those at the end of the first."},
    {MEMBER(profile_region, growth_pace_bytes), FIELD_BYTES, .nullable = true, .merge = MERGE_MAX,
     .doc = "What a visit adds to live_bytes, in one process; 0 if the growth has settled."},
    {MEMBER(profile_region, stack_peak_bytes), FIELD_BYTES, .merge = MERGE_MAX,
     .doc = "The largest stack size that the program gave."},
    {MEMBER(profile_region, host_allocs), FIELD_COUNT,
     .doc = "Host allocations that the program told of."},
    {MEMBER(profile_region, host_alloc_bytes), FIELD_BYTES, .doc = "Their size."},
    {MEMBER(profile_region, host_live_bytes), FIELD_BYTES, .doc = "The part not yet freed."},
    {MEMBER(profile_region, host_peak_bytes), FIELD_BYTES, .merge = MERGE_MAX,
     .doc = "The most that this has been in one process."},
    {MEMBER(profile_region, counters), FIELD_DICT, .shape = &counter_shape,
     .doc = "The program's own sums and peaks."},
    {MEMBER(profile_region, peaks), FIELD_DICT, .shape = &peak_shape,
     .doc = "Those of the counters that are peaks."},
    {MEMBER(profile_region, sampled), FIELD_OPTIONAL, .shape = &sampled_shape,
     .doc = "Estimates from the sampler, if it ran. It sees no range, mark or recorded visit."},
    {MEMBER(profile_region, history), FIELD_NUMBER, .nullable = true, .merge = MERGE_MAX,
     .doc = "Of a test: a hash of the set of tests that its process ran before it, or 0 for none."},
    {0},
};

const struct shape region_shape = {"region", sizeof(struct profile_region), region_fields,
                                   finish_region};

static const struct field test_calls_fields[] = {
    {MEMBER(profile_test_calls, test), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "The name of a test's region, or (fixtures)."},
    {MEMBER(profile_test_calls, count), FIELD_COUNT, .doc = "Calls during it, on any thread."},
    {0},
};

const struct shape test_calls_shape = {"test_calls", sizeof(struct profile_test_calls),
                                       test_calls_fields, NULL};

static const struct field call_site_fields[] = {
    {MEMBER(profile_call_site, kind), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "sync, pageable_copy, alloc, or lock_wait for a wait for a GPU lock."},
    {MEMBER(profile_call_site, function), FIELD_TEXT, .nullable = true, .merge = MERGE_KEY,
     .doc = "The calling function outside CUDA's own, if known. With a Python line, that of one of "
            "its calls."},
    {MEMBER(profile_call_site, library), FIELD_TEXT, .nullable = true, .merge = MERGE_KEY,
     .doc = "The program or library that holds it."},
    {MEMBER(profile_call_site, python), FIELD_OPTIONAL, .merge = MERGE_KEY,
     .shape = &python_line_shape, .nullable = true, .doc = "The Python line behind it, if known."},
    {MEMBER(profile_call_site, callers), FIELD_TEXTS, .merge = MERGE_FIRST,
     .doc = "The functions above it in one sample, innermost first."},
    {MEMBER(profile_call_site, count), FIELD_COUNT, .doc = "Calls from there."},
    {MEMBER(profile_call_site, bytes), FIELD_BYTES, .doc = "What they copied or allocated."},
    {MEMBER(profile_call_site, total_ns), FIELD_NS,
     .doc = "Time in them, and in freeing what they allocated."},
    {MEMBER(profile_call_site, frees), FIELD_COUNT,
     .doc = "How many of its allocations were freed."},
    {MEMBER(profile_call_site, samples), FIELD_COUNT, .doc = "Calls whose site was looked up."},
    {MEMBER(profile_call_site, estimated), FIELD_BOOL, .merge = MERGE_MAX,
     .doc = "Whether the figures are scaled up from samples."},
    {MEMBER(profile_call_site, fingerprint), FIELD_TEXT, .nullable = true,
     .doc = "Hashes of the Python line and its neighbours, by which the gate finds it again."},
    {MEMBER(profile_call_site, tests), FIELD_LIST, .shape = &test_calls_shape,
     .doc = "For syncs, pageable copies and allocations in a test suite: the calls by test."},
    {0},
};

const struct shape call_site_shape = {"call_site", sizeof(struct profile_call_site),
                                      call_site_fields, NULL};

static const struct field live_memory_fields[] = {
    {MEMBER(profile_live_memory, region), FIELD_TEXTS, .merge = MERGE_KEY,
     .doc = "The path of the region that allocated it; empty for none."},
    {MEMBER(profile_live_memory, function), FIELD_TEXT, .nullable = true, .merge = MERGE_KEY,
     .doc = "The calling function outside CUDA's own, if known."},
    {MEMBER(profile_live_memory, library), FIELD_TEXT, .nullable = true, .merge = MERGE_KEY,
     .doc = "The program or library that holds it."},
    {MEMBER(profile_live_memory, python), FIELD_OPTIONAL, .merge = MERGE_KEY,
     .shape = &python_line_shape, .nullable = true, .doc = "The Python line behind it, if known."},
    {MEMBER(profile_live_memory, blocks), FIELD_COUNT, .doc = "Live allocations."},
    {MEMBER(profile_live_memory, bytes), FIELD_BYTES, .doc = "Their size."},
    {0},
};

const struct shape live_memory_shape = {"live_memory", sizeof(struct profile_live_memory),
                                        live_memory_fields, NULL};

static const struct field memory_failure_fields[] = {
    {MEMBER(profile_memory_failure, process), FIELD_PROCESS, .merge = MERGE_KEY,
     .doc = "An id in processes."},
    {MEMBER(profile_memory_failure, count), FIELD_COUNT, .doc = "Its out-of-memory errors."},
    {MEMBER(profile_memory_failure, requested_bytes), FIELD_BYTES,
     .doc = "What the latest one asked for."},
    {MEMBER(profile_memory_failure, region), FIELD_TEXTS, .merge = MERGE_FIRST,
     .doc = "The path of the region that it happened in."},
    {MEMBER(profile_memory_failure, function), FIELD_TEXT, .nullable = true,
     .doc = "The calling function outside CUDA's own, if known."},
    {MEMBER(profile_memory_failure, library), FIELD_TEXT, .nullable = true,
     .doc = "The program or library that holds it."},
    {MEMBER(profile_memory_failure, python), FIELD_OPTIONAL, .merge = MERGE_FIRST,
     .shape = &python_line_shape, .nullable = true, .doc = "The Python line behind it, if known."},
    {MEMBER(profile_memory_failure, live), FIELD_LIST, .shape = &live_memory_shape,
     .doc = "The process's device memory at that moment."},
    {0},
};

const struct shape memory_failure_shape = {"memory_failure", sizeof(struct profile_memory_failure),
                                           memory_failure_fields, NULL};

static const struct field window_fields[] = {
    {MEMBER(profile_window, setting), FIELD_TEXT, .doc = "The value of GPUPROF_WINDOW."},
    {MEMBER(profile_window, openings), FIELD_COUNT, .merge = MERGE_MAX,
     .doc = "Times that it opened, as seen by any one process."},
    {MEMBER(profile_window, open_ns), FIELD_NS, .merge = MERGE_MAX,
     .doc = "How long it was open, as seen by any one process."},
    {0},
};

const struct shape window_shape = {"window", sizeof(struct profile_window), window_fields, NULL};

static const struct field sampler_fields[] = {
    {MEMBER(profile_sampler, hz), FIELD_NUMBER, .doc = "The rate that was asked for."},
    {MEMBER(profile_sampler, rounds), FIELD_COUNT, .doc = "Looks at a process."},
    {MEMBER(profile_sampler, outside_regions), FIELD_OBJECT, .shape = &sampled_shape,
     .doc = "Threads that were in no region."},
    {0},
};

const struct shape sampler_shape = {"sampler", sizeof(struct profile_sampler), sampler_fields,
                                    NULL};

static const struct field frame_fields[] = {
    {MEMBER(profile_frame, object), FIELD_TEXT, .nullable = true, .doc = "A path."},
    {MEMBER(profile_frame, stamp), FIELD_NUMBER, .doc = "The version of that file."},
    {MEMBER(profile_frame, address), FIELD_NUMBER, .doc = "A place in it."},
    {MEMBER(profile_frame, function), FIELD_TEXT, .nullable = true, .doc = "The symbol there."},
    {0},
};

static const struct shape frame_shape = {"frame", sizeof(struct profile_frame), frame_fields, NULL};

static const struct field backtrace_fields[] = {
    {MEMBER(profile_backtrace, hash), FIELD_NUMBER, .merge = MERGE_KEY,
     .doc = "Of its frames and its use."},
    {MEMBER(profile_backtrace, depth), FIELD_NUMBER, .doc = "Its length."},
    {MEMBER(profile_backtrace, frames), FIELD_LIST, .shape = &frame_shape,
     .doc = "Innermost first."},
    {MEMBER(profile_backtrace, site), FIELD_OBJECT, .shape = &call_site_shape, .doc = "Its calls."},
    {MEMBER(profile_backtrace, live), FIELD_LIST, .shape = &live_memory_shape,
     .doc = "Its memory."},
    {MEMBER(profile_backtrace, failures), FIELD_LIST, .shape = &memory_failure_shape,
     .doc = "Its part in errors."},
    {0},
};

const struct shape backtrace_shape = {"backtrace", sizeof(struct profile_backtrace),
                                      backtrace_fields, NULL};

static const struct field name_use_fields[] = {
    {MEMBER(profile_name_use, name), FIELD_TEXT, .merge = MERGE_KEY, .doc = "The name."},
    {MEMBER(profile_name_use, use), FIELD_TEXT, .merge = MERGE_KEY, .doc = "What it names."},
    {MEMBER(profile_name_use, depth), FIELD_NUMBER, .merge = MERGE_KEY, .doc = "Where."},
    {MEMBER(profile_name_use, calls), FIELD_COUNT, .doc = "How often."},
    {MEMBER(profile_name_use, is_crowd), FIELD_BOOL, .merge = MERGE_MAX,
     .doc = "Whether it stands for many."},
    {MEMBER(profile_name_use, usual_calls), FIELD_COUNT, .merge = MERGE_MAX,
     .doc = "Of one of those."},
    {0},
};

const struct shape name_use_shape = {"name_use", sizeof(struct profile_name_use), name_use_fields,
                                     NULL};

static const struct field crowd_fields[] = {
    {MEMBER(profile_crowd, name), FIELD_TEXT, .merge = MERGE_KEY, .doc = "Its name."},
    {MEMBER(profile_crowd, use), FIELD_TEXT, .merge = MERGE_KEY, .doc = "What it names."},
    {MEMBER(profile_crowd, depth), FIELD_NUMBER, .merge = MERGE_KEY, .doc = "Where."},
    {MEMBER(profile_crowd, is_plain), FIELD_BOOL, .merge = MERGE_KEY, .doc = "Its members' look."},
    {MEMBER(profile_crowd, most_calls), FIELD_COUNT, .merge = MERGE_MAX, .doc = "Of a member."},
    {0},
};

const struct shape crowd_shape = {"crowd", sizeof(struct profile_crowd), crowd_fields, NULL};

static void finish_annotations(void *item)
{
    struct profile_annotations *annotations = item;
    restore_peaks(&annotations->counters, &annotations->peaks);
}

static const struct field annotations_fields[] = {
    {MEMBER(profile_annotations, regions), FIELD_LIST, .shape = &region_shape,
     .doc = "The region tree: each region is followed by its children."},
    {MEMBER(profile_annotations, counters), FIELD_DICT, .shape = &counter_shape,
     .doc = "The program's own sums and peaks, in any region or none."},
    {MEMBER(profile_annotations, peaks), FIELD_DICT, .shape = &peak_shape,
     .doc = "Those of the counters that are peaks."},
    {MEMBER(profile_annotations, call_sites), FIELD_LIST, .shape = &call_site_shape,
     .doc = "Where syncs, pageable copies and allocations came from."},
    {MEMBER(profile_annotations, live_memory), FIELD_LIST, .shape = &live_memory_shape,
     .doc = "Device memory that was not freed, by region and function."},
    {MEMBER(profile_annotations, memory_at_failure), FIELD_LIST, .shape = &memory_failure_shape,
     .doc = "Device memory at each process's latest out-of-memory error."},
    {MEMBER(profile_annotations, window), FIELD_OPTIONAL, .shape = &window_shape,
     .doc = "The part of the run that was counted; null for all of it."},
    {MEMBER(profile_annotations, sampler), FIELD_OPTIONAL, .shape = &sampler_shape,
     .doc = "The sampler, if it was asked for."},
    {MEMBER(profile_annotations, backtraces), FIELD_LIST, .shape = &backtrace_shape, .hidden = true,
     .doc = "Not yet symbolised."},
    {MEMBER(profile_annotations, name_uses), FIELD_LIST, .shape = &name_use_shape, .hidden = true,
     .doc = "Not yet searched for crowds."},
    {MEMBER(profile_annotations, crowds), FIELD_LIST, .shape = &crowd_shape, .hidden = true,
     .doc = "Those found so far."},
    {0},
};

const struct shape annotations_shape = {"annotations", sizeof(struct profile_annotations),
                                        annotations_fields, finish_annotations};
