/* The shapes of the totals, the kernels and the graphs, and of struct profile_cuda itself. */
#include "report/profile/cuda.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)
#define TOTAL(name) MEMBER(profile_totals, name)

static const struct field totals_fields[] = {
    {TOTAL(launches), FIELD_COUNT, .doc = "Kernels sent directly."},
    {TOTAL(captured_launches), FIELD_COUNT, .doc = "Kernels sent into a stream capture."},
    {TOTAL(replayed_launches), FIELD_COUNT, .doc = "Kernels run by graphs."},
    {TOTAL(graph_launches), FIELD_COUNT, .doc = "Launches of executable graphs."},
    {TOTAL(syncs), FIELD_COUNT, .doc = "Context, stream and event synchronize calls."},
    {TOTAL(implicit_syncs), FIELD_COUNT, .doc = "Blocking copies and frees."},
    {TOTAL(copies), FIELD_COUNT, .doc = "Copies in all directions, replayed ones included."},
    {TOTAL(copy_bytes), FIELD_BYTES, .doc = "What those copies moved."},
    {TOTAL(pageable_copies), FIELD_COUNT,
     .doc = "Copies whose host side is not pinned, registered or managed."},
    {TOTAL(memsets), FIELD_COUNT, .doc = "Memsets, replayed ones included."},
    {TOTAL(allocs), FIELD_COUNT, .doc = "Blocks of device memory reserved from the driver."},
    {TOTAL(frees), FIELD_COUNT, .doc = "Blocks that the program gave back, one by one."},
    {TOTAL(alloc_bytes), FIELD_BYTES, .doc = "The sizes of all blocks reserved, added up."},
    {TOTAL(peak_bytes), FIELD_BYTES,
     .doc = "The most device memory reserved at once; an upper bound where peak_is_sum is true."},
    {TOTAL(largest_peak_bytes), FIELD_BYTES, .merge = MERGE_MAX,
     .doc = "The highest peak of any one process."},
    {TOTAL(live_bytes), FIELD_BYTES,
     .doc = "Device memory still reserved when each process was last seen."},
    {TOTAL(errors), FIELD_COUNT, .doc = "Driver calls that failed."},
    {TOTAL(launch_ns), FIELD_NS, .doc = "Host time in kernel and graph launches."},
    {TOTAL(device_ns), FIELD_NS, .nullable = true,
     .doc = "The estimated device time of kernels and graphs."},
    {TOTAL(device_error_ns), FIELD_NS, .nullable = true,
     .doc = "Half the width of a 95% interval around device_ns."},
    {TOTAL(graph_device_ns), FIELD_NS, .nullable = true,
     .doc = "The part of device_ns that lies inside graphs."},
    {TOTAL(unattributed_ns), FIELD_NS, .nullable = true,
     .doc = "The part of device_ns that was measured, but that no kernel's samples explain."},
    {TOTAL(transfer_ns), FIELD_NS, .nullable = true,
     .doc = "The estimated device time of copies and memsets outside graphs; not in device_ns."},
    {TOTAL(transfer_error_ns), FIELD_NS, .nullable = true,
     .doc = "Half the width of a 95% interval around transfer_ns."},
    {TOTAL(untimeable_launches), FIELD_COUNT,
     .doc = "Launches of kernels and graphs that device_ns leaves out, because " UNTIMEABLE_BECAUSE
            "."},
    {TOTAL(peak_is_sum), FIELD_BOOL, .merge = MERGE_MAX,
     .doc = "Whether peak_bytes adds up the peaks of processes that ran side by side."},
    {0},
};

const struct shape totals_shape = {"totals", sizeof(struct profile_totals), totals_fields, NULL};

static const struct field device_time_fields[] = {
    {MEMBER(profile_device_time, total_ns), FIELD_NS, .nullable = true,
     .doc = "Time on the device: an estimate, unless every launch is a sample."},
    {MEMBER(profile_device_time, error_ns), FIELD_NS, .nullable = true,
     .doc = "Half the width of a 95% interval around total_ns."},
    {MEMBER(profile_device_time, samples), FIELD_COUNT, .doc = "Launches that were timed."},
    {MEMBER(profile_device_time, covered_launches), FIELD_COUNT,
     .doc = "Launches that total_ns stands for."},
    {MEMBER(profile_device_time, uncovered_launches), FIELD_COUNT, .nullable = true,
     .doc = "Launches that total_ns leaves out, such as a kernel's runs inside graphs. Above 0, "
            "total_ns is only a part of the time."},
    {MEMBER(profile_device_time, method), FIELD_TEXT, .nullable = true,
     .doc = "sample, all or off."},
    {MEMBER(profile_device_time, includes_loading), FIELD_BOOL, .merge = MERGE_MAX,
     .doc = "Whether a first launch was timed together with the loading of its kernel."},
    {0},
};

const struct shape device_time_shape = {"device_time", sizeof(struct profile_device_time),
                                        device_time_fields, NULL};

static const struct field kernel_fields[] = {
    {MEMBER(profile_kernel, name), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "Its name as the driver has it."},
    {MEMBER(profile_kernel, demangled), FIELD_TEXT, .nullable = true,
     .doc = "Its name as in the source; the same as name where it could not be demangled."},
    {MEMBER(profile_kernel, label), FIELD_TEXT,
     .doc = "Its name for people, the operation first: at most 48 characters, and unique in the "
            "profile."},
    {MEMBER(profile_kernel, lone_label), FIELD_TEXT, .hidden = true, .nullable = true,
     .doc = "Its label if it were the only kernel."},
    {MEMBER(profile_kernel, launches), FIELD_COUNT, .doc = "Direct launches."},
    {MEMBER(profile_kernel, captured_launches), FIELD_COUNT, .doc = "Launches into a capture."},
    {MEMBER(profile_kernel, replayed_launches), FIELD_COUNT, .doc = "Runs inside graphs."},
    {MEMBER(profile_kernel, first_host_ns), FIELD_NS, .nullable = true,
     .doc = "The host time of its first launch in each process, added up."},
    {MEMBER(profile_kernel, host), FIELD_OBJECT, .shape = &duration_shape,
     .doc = "Time in its direct launch calls."},
    {MEMBER(profile_kernel, device), FIELD_OBJECT, .shape = &device_time_shape,
     .doc = "Device time of its direct launches only: graphs are timed as a whole."},
    {0},
};

static void count_uncovered(struct profile_device_time *device, int64_t launches)
{
    int64_t covered = device->covered_launches > 0 ? device->covered_launches : 0;
    device->uncovered_launches = launches > covered ? launches - covered : 0;
}

static void finish_kernel(void *item)
{
    struct profile_kernel *kernel = item;
    count_uncovered(&kernel->device, profile_sum(kernel->launches, kernel->replayed_launches));
}

const struct shape kernel_shape = {"kernel", sizeof(struct profile_kernel), kernel_fields,
                                   finish_kernel};

static const struct field graph_kernel_fields[] = {
    {MEMBER(profile_graph_kernel, name), FIELD_TEXT, .doc = "A name in kernels."},
    {MEMBER(profile_graph_kernel, label), FIELD_TEXT, .doc = "That kernel's label."},
    {MEMBER(profile_graph_kernel, nodes), FIELD_COUNT, .doc = "How often one launch runs it."},
    {0},
};

static const struct shape graph_kernel_shape = {"graph_kernel", sizeof(struct profile_graph_kernel),
                                                graph_kernel_fields, NULL};

static const struct field graph_fields[] = {
    {MEMBER(profile_graph, id), FIELD_NUMBER, .merge = MERGE_KEY,
     .doc = "From 0, in the order in which a process made graphs with different nodes, or a later "
            "number if another graph has that one; -1 for the "
            "row that all share once there are too many."},
    {MEMBER(profile_graph, signature), FIELD_TEXT, .nullable = true, .merge = MERGE_KEY,
     .doc = "The same for the same nodes in any process or run. The part before the dash depends "
            "on the kernels alone; null where id is -1."},
    {MEMBER(profile_graph, layout), FIELD_TEXT, .nullable = true, .merge = MERGE_FIRST,
     .doc = "The same for nodes of the same kinds and sizes, whatever a build calls the kernels; "
            "null where the row stands for many sizes."},
    {MEMBER(profile_graph, kernel_nodes), FIELD_NUMBER, .nullable = true, .merge = MERGE_KEY,
     .doc = "Kernels that one launch runs, those of child graphs included; null where id is -1."},
    {MEMBER(profile_graph, kernels), FIELD_LIST, .shape = &graph_kernel_shape, .merge = MERGE_FIRST,
     .doc = "The kernels that have the most of those nodes, at most 8."},
    {MEMBER(profile_graph, instantiations), FIELD_COUNT,
     .doc = "How often an executable graph was made with these nodes, or changed to them."},
    {MEMBER(profile_graph, launches), FIELD_COUNT, .doc = "Its launches."},
    {MEMBER(profile_graph, host), FIELD_OBJECT, .shape = &duration_shape,
     .doc = "Time in its launch calls."},
    {MEMBER(profile_graph, device), FIELD_OPTIONAL, .shape = &device_time_shape, .nullable = true,
     .doc = "Its device time as a whole."},
    {0},
};

static void finish_graph(void *item)
{
    struct profile_graph *graph = item;
    if (graph->device)
        count_uncovered(graph->device, graph->launches);
}

const struct shape graph_shape = {"graph", sizeof(struct profile_graph), graph_fields,
                                  finish_graph};

#define PART(name, kind, of) MEMBER(profile_cuda, name), kind, .shape = &of

static const struct field cuda_fields[] = {
    {PART(totals, FIELD_OBJECT, totals_shape), .doc = "What was asked of the GPU, in all."},
    {PART(activity, FIELD_OPTIONAL, activity_shape), .nullable = true,
     .doc = "Busy and idle time, summed over processes and devices."},
    {PART(kernels, FIELD_LIST, kernel_shape), .doc = "Kernels, by device time, then host time."},
    {PART(graphs, FIELD_LIST, graph_shape), .doc = "Executable graphs."},
    {PART(copies, FIELD_OBJECT, copies_shape), .doc = "Copies, by direction."},
    {PART(memsets, FIELD_OBJECT, memsets_shape), .doc = "Memsets."},
    {PART(syncs, FIELD_OBJECT, syncs_shape), .doc = "The host's waits for the GPU."},
    {PART(upkeep, FIELD_OBJECT, upkeep_shape), .doc = "Time spent on device memory and loading."},
    {PART(pinned, FIELD_OBJECT, pinned_shape), .doc = "Page-locked host memory."},
    {PART(calls, FIELD_LIST, call_shape), .doc = "Driver calls other than launches, by time."},
    {PART(errors, FIELD_LIST, error_shape), .doc = "Failed driver calls, by call and code."},
    {PART(devices, FIELD_LIST, device_shape), .doc = "The devices that were used."},
    {PART(vram_readings, FIELD_LIST, vram_reading_shape),
     .doc = "Own memory against the rest, at VRAM queries and out-of-memory errors."},
    {PART(summed_steps, FIELD_LIST, summed_step_shape),
     .doc = "What the workers in summed rows add to totals.peak_bytes, over time."},
    {0},
};

const struct shape cuda_shape = {"cuda", sizeof(struct profile_cuda), cuda_fields, NULL};
