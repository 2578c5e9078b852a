/* The shapes of copies, memsets, waits and other driver calls. */
#include "report/profile/cuda.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)
#define DURATION(type, name) MEMBER(type, name), FIELD_OBJECT, .shape = &duration_shape

const char *const copy_direction_names[COPY_DIRECTIONS] = {
    [COPY_H2D] = "h2d", [COPY_D2H] = "d2h",   [COPY_D2D] = "d2d",
    [COPY_H2H] = "h2h", [COPY_PEER] = "peer",
};

static const struct field share_fields[] = {
    {MEMBER(profile_copy_share, count), FIELD_COUNT, .doc = "Copies."},
    {MEMBER(profile_copy_share, bytes), FIELD_BYTES, .doc = "What they moved."},
    {MEMBER(profile_copy_share, host_ns), FIELD_NS, .doc = "Time in their calls."},
    {0},
};

static const struct shape share_shape = {"copy_share", sizeof(struct profile_copy_share),
                                         share_fields, NULL};

static const struct field copy_fields[] = {
    {MEMBER(profile_copy, count), FIELD_COUNT, .doc = "Copies, replayed ones included."},
    {MEMBER(profile_copy, bytes), FIELD_BYTES, .doc = "What they moved."},
    {DURATION(profile_copy, host),
     .doc = "Time in their calls. The copies of a batch share its time equally."},
    {MEMBER(profile_copy, pageable), FIELD_OBJECT, .shape = &share_shape,
     .doc = "Those whose host side is not pinned, registered or managed."},
    {MEMBER(profile_copy, pinned), FIELD_OBJECT, .shape = &share_shape,
     .doc = "The others that have a host side."},
    {MEMBER(profile_copy, small), FIELD_OBJECT, .shape = &share_shape,
     .doc = "Those of at most 64 KiB, outside graphs."},
    {0},
};

static const struct shape copy_shape = {"copy", sizeof(struct profile_copy), copy_fields, NULL};

#define DIRECTION(key, index)                                                                      \
    key, (index) * sizeof(struct profile_copy), FIELD_OBJECT, .shape = &copy_shape

static const struct field copies_fields[] = {
    {DIRECTION("h2d", COPY_H2D), .doc = "From the host to a device."},
    {DIRECTION("d2h", COPY_D2H), .doc = "From a device to the host."},
    {DIRECTION("d2d", COPY_D2D), .doc = "Within a device."},
    {DIRECTION("h2h", COPY_H2H), .doc = "Within the host."},
    {DIRECTION("peer", COPY_PEER), .doc = "Between devices or contexts."},
    {0},
};

const struct shape copies_shape = {"copies", COPY_DIRECTIONS * sizeof(struct profile_copy),
                                   copies_fields, NULL};

static const struct field memsets_fields[] = {
    {MEMBER(profile_memsets, count), FIELD_COUNT, .doc = "Memsets, replayed ones included."},
    {MEMBER(profile_memsets, bytes), FIELD_BYTES, .doc = "What they wrote."},
    {DURATION(profile_memsets, host), .doc = "Time in their calls."},
    {0},
};

const struct shape memsets_shape = {"memsets", sizeof(struct profile_memsets), memsets_fields,
                                    NULL};

static const struct field syncs_fields[] = {
    {DURATION(profile_syncs, host), .doc = "Context, stream and event synchronize calls."},
    {MEMBER(profile_syncs, after_one_launch), FIELD_COUNT,
     .doc = "Those with exactly one launch on their thread since its sync before."},
    {MEMBER(profile_syncs, after_one_launch_ns), FIELD_NS, .doc = "Time in those."},
    {DURATION(profile_syncs, implicit), .doc = "Blocking copies and frees."},
    {DURATION(profile_syncs, spins),
     .doc = "Runs of stream or event queries, from the first that said not ready to the last."},
    {0},
};

const struct shape syncs_shape = {"syncs", sizeof(struct profile_syncs), syncs_fields, NULL};

static const struct field upkeep_fields[] = {
    {DURATION(profile_upkeep, allocs), .doc = "Calls that reserve device memory."},
    {DURATION(profile_upkeep, frees), .doc = "Calls that give it back."},
    {DURATION(profile_upkeep, loads), .doc = "Calls that load a module or library."},
    {0},
};

const struct shape upkeep_shape = {"upkeep", sizeof(struct profile_upkeep), upkeep_fields, NULL};

static const struct field call_fields[] = {
    {MEMBER(profile_call, name), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "The function, without a version or per-thread suffix."},
    {DURATION(profile_call, host), .doc = "Time in the calls that succeeded."},
    {0},
};

const struct shape call_shape = {"call", sizeof(struct profile_call), call_fields, NULL};

static const struct field error_fields[] = {
    {MEMBER(profile_error, call), FIELD_TEXT, .merge = MERGE_KEY, .doc = "The function."},
    {MEMBER(profile_error, code), FIELD_NUMBER, .merge = MERGE_KEY, .doc = "Its CUresult."},
    {MEMBER(profile_error, name), FIELD_TEXT, .nullable = true,
     .doc = "The driver's name for the code."},
    {MEMBER(profile_error, count), FIELD_COUNT, .doc = "Calls that failed so."},
    {MEMBER(profile_error, host_ns), FIELD_NS, .doc = "Time in those calls."},
    {0},
};

const struct shape error_shape = {"error", sizeof(struct profile_error), error_fields, NULL};
