#include "report/profile/trace.h"

#include "record/trace.h"

const char *const trace_kind_names[TRACE_KIND_COUNT] = {
    [TRACE_LAUNCH] = "launch", [TRACE_COPY] = "copy",       [TRACE_SYNC] = "sync",
    [TRACE_ALLOC] = "alloc",   [TRACE_CALL] = "call",       [TRACE_REGION] = "region",
    [TRACE_RANGE] = "range",   [TRACE_MARK] = "mark",       [TRACE_MEMORY] = "memory",
    [TRACE_KERNEL] = "kernel", [TRACE_STRETCH] = "stretch", [TRACE_IDLE] = "idle",
};

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field event_fields[] = {
    {MEMBER(profile_event, kind), FIELD_TEXT,
     .doc =
         "launch, copy, sync, alloc, call, lock_wait, region, range, mark or memory. On a device: "
         "kernel (any one submission that was timed), stretch (several timed together) or idle."},
    {MEMBER(profile_event, name), FIELD_NUMBER, .nullable = true,
     .doc = "An index into the trace's names; for memory, the device's number in its process. A "
            "graph on a device has none."},
    {MEMBER(profile_event, tid), FIELD_NUMBER, .doc = "The thread; 0 on a device."},
    {MEMBER(profile_event, start_epoch_ns), FIELD_NUMBER, .doc = "Its start, by its host's clock."},
    {MEMBER(profile_event, duration_ns), FIELD_NS,
     .doc = "Its time on the host, or on its device."},
    {MEMBER(profile_event, bytes), FIELD_BYTES, .nullable = true,
     .doc = "What it copied, allocated or freed; for memory, the live bytes."},
    {MEMBER(profile_event, unfinished), FIELD_BOOL,
     .doc = "Whether it was still going on when the process was last seen."},
    {MEMBER(profile_event, device), FIELD_NUMBER, .nullable = true,
     .doc = "The number, in its process, of the device that it was on; null on the host."},
    {MEMBER(profile_event, stream), FIELD_NUMBER, .nullable = true,
     .doc = "For kernel and stretch: a number from 0 to 63 that gpuprof gave the stream."},
    {MEMBER(profile_event, submissions), FIELD_COUNT, .nullable = true,
     .doc = "For kernel and stretch: the kernels, graphs, copies and memsets in it."},
    {0},
};

const struct shape event_shape = {"event", sizeof(struct profile_event), event_fields, NULL};

static const struct field trace_fields[] = {
    {MEMBER(profile_trace, process), FIELD_PROCESS, .doc = "An id in processes."},
    {MEMBER(profile_trace, lost_events), FIELD_COUNT,
     .doc = "Older events that its threads' rings no longer hold."},
    {MEMBER(profile_trace, names), FIELD_TEXTS, .doc = "The names of its events."},
    {MEMBER(profile_trace, events), FIELD_LIST, .shape = &event_shape,
     .doc = "Its latest events, by their start."},
    {0},
};

static const struct shape trace_shape = {"trace", sizeof(struct profile_trace), trace_fields, NULL};

static const struct field point_fields[] = {
    {MEMBER(profile_memory_point, epoch_ns), FIELD_NUMBER,
     .doc = "The start of a step in which memory changed, by its host's clock."},
    {MEMBER(profile_memory_point, live_bytes), FIELD_BYTES, .doc = "Live at the step's end."},
    {MEMBER(profile_memory_point, peak_bytes), FIELD_BYTES,
     .doc = "The most that a change within the step left live."},
    {0},
};

static const struct shape point_shape = {"memory_point", sizeof(struct profile_memory_point),
                                         point_fields, NULL};

static const struct field history_fields[] = {
    {MEMBER(profile_memory_history, process), FIELD_PROCESS, .doc = "An id in processes."},
    {MEMBER(profile_memory_history, device), FIELD_NUMBER,
     .doc = "The device's number in that process."},
    {MEMBER(profile_memory_history, step_ns), FIELD_NS, .doc = "The length of a step."},
    {MEMBER(profile_memory_history, opened_epoch_ns), FIELD_NUMBER, .nullable = true,
     .doc = "When the process first opened the window, if it did."},
    {MEMBER(profile_memory_history, closed_epoch_ns), FIELD_NUMBER, .nullable = true,
     .doc = "When it last closed it, unless it held it open to the end."},
    {MEMBER(profile_memory_history, points), FIELD_LIST, .shape = &point_shape,
     .doc = "The steps in which memory changed, at most 128."},
    {MEMBER(profile_memory_history, device_uuid), FIELD_TEXT, .nullable = true,
     .doc = "That device's UUID."},
    {0},
};

const struct shape memory_history_shape = {"memory_history", sizeof(struct profile_memory_history),
                                           history_fields, NULL};

static const struct field timeline_fields[] = {
    {MEMBER(profile_timeline, traces), FIELD_LIST, .shape = &trace_shape,
     .doc = "The latest events of each process that ran with GPUPROF_TRACE."},
    {MEMBER(profile_timeline, memory_history), FIELD_LIST, .shape = &memory_history_shape,
     .doc = "Device memory over time, for each process and device."},
    {MEMBER(profile_timeline, history), FIELD_LIST, .shape = &history_shape,
     .doc = "Launches, busy time, memory and waiting over time, for each process and GPU."},
    {0},
};

const struct shape timeline_shape = {"timeline", sizeof(struct profile_timeline), timeline_fields,
                                     NULL};
