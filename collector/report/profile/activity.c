#include "report/profile/activity.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field busy_time_fields[] = {
    {MEMBER(profile_busy_time, span_ns), FIELD_NS,
     .doc = "From the first submission to the last completion, within the window."},
    {MEMBER(profile_busy_time, busy_ns), FIELD_NS,
     .doc = "The part of the span in which work ran on some stream."},
    {MEMBER(profile_busy_time, idle_ns), FIELD_NS, .doc = "The rest of the span."},
    {MEMBER(profile_busy_time, error_ns), FIELD_NS, .nullable = true,
     .doc = "Half the width of a 95% interval around busy_ns, and so around idle_ns."},
    {MEMBER(profile_busy_time, disturbed_ns), FIELD_NS,
     .doc = "The part of error_ns that allows for the effect of events on short kernels."},
    {MEMBER(profile_busy_time, collective_ns), FIELD_NS,
     .doc = "The time of NCCL's kernels, which count as busy while they wait for other ranks."},
    {0},
};

const struct shape busy_time_shape = {"busy_time", sizeof(struct profile_busy_time),
                                      busy_time_fields, NULL};

static const struct field device_activity_fields[] = {
    {MEMBER(profile_device_activity, device), FIELD_NUMBER, .merge = MERGE_KEY,
     .doc = "The device's number in its process."},
    {MEMBER(profile_device_activity, time), FIELD_INLINE, .shape = &busy_time_shape},
    {0},
};

const struct shape device_activity_shape = {
    "device_activity", sizeof(struct profile_device_activity), device_activity_fields, NULL};

static const struct field site_fields[] = {
    {MEMBER(profile_site, function), FIELD_TEXT, .merge = MERGE_KEY, .nullable = true,
     .doc = "The function that made the call."},
    {MEMBER(profile_site, library), FIELD_TEXT, .merge = MERGE_KEY, .nullable = true,
     .doc = "Its file's base name."},
    {MEMBER(profile_site, python), FIELD_OPTIONAL, .merge = MERGE_KEY, .shape = &python_line_shape,
     .nullable = true, .doc = "The Python line behind it."},
    {MEMBER(profile_site, backtrace), FIELD_NUMBER, .merge = MERGE_KEY, .hidden = true,
     .doc = "Not yet symbolised."},
    {0},
};

const struct shape site_shape = {"site", sizeof(struct profile_site), site_fields, NULL};

static const struct field gap_fields[] = {
    {MEMBER(profile_gap, cause), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "launch: the host submitted too slowly; sync: it had just waited for the device; host: "
            "it was away for 200 us or more."},
    {MEMBER(profile_gap, next), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "What ended the gap: kernel, graph, copy or memset."},
    {MEMBER(profile_gap, count), FIELD_COUNT, .doc = "How often the device ran dry here."},
    {MEMBER(profile_gap, idle_ns), FIELD_NS, .doc = "How long it stood idle, in all."},
    {MEMBER(profile_gap, longest_ns), FIELD_NS, .merge = MERGE_MAX, .doc = "The longest of them."},
    {MEMBER(profile_gap, from), FIELD_OBJECT, .merge = MERGE_KEY, .shape = &site_shape,
     .doc = "The last submission or wait before the gap."},
    {MEMBER(profile_gap, to), FIELD_OBJECT, .merge = MERGE_KEY, .shape = &site_shape,
     .doc = "The submission that ended it."},
    {MEMBER(profile_gap, during), FIELD_OPTIONAL, .merge = MERGE_KEY, .shape = &site_shape,
     .nullable = true, .doc = "Where the host was meanwhile."},
    {0},
};

const struct shape gap_shape = {"gap", sizeof(struct profile_gap), gap_fields, NULL};

static const struct field activity_fields[] = {
    {MEMBER(profile_activity, time), FIELD_INLINE, .shape = &busy_time_shape},
    {MEMBER(profile_activity, devices), FIELD_LIST, .shape = &device_activity_shape,
     .doc = "A process's figures for each of its devices; empty at the top level."},
    {MEMBER(profile_activity, gaps), FIELD_LIST, .shape = &gap_shape,
     .doc = "The idle time by its cause and the call sites at its ends, the costliest first. "
            "The 32 costliest keep their sites, and in a process's own list 4. The others are "
            "summed in rows with no sites."},
    {0},
};

const struct shape activity_shape = {"activity", sizeof(struct profile_activity), activity_fields,
                                     NULL};

void activity_add(struct pool *pool, struct profile_activity **sum,
                  const struct profile_activity *part)
{
    if (!part)
        return;
    if (!*sum)
        *sum = shape_new(pool, &activity_shape);
    shape_merge(pool, &activity_shape, *sum, part);
}
