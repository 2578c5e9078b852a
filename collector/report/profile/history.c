#include "report/profile/history.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field step_fields[] = {
    {MEMBER(profile_history_step, start_epoch_ns), FIELD_NUMBER,
     .doc = "Its start, by its host's clock."},
    {MEMBER(profile_history_step, duration_ns), FIELD_NS, .doc = "Its length."},
    {MEMBER(profile_history_step, launches), FIELD_COUNT,
     .doc = "Kernels, launched directly or by a graph."},
    {MEMBER(profile_history_step, syncs), FIELD_COUNT, .doc = "Syncs that returned."},
    {MEMBER(profile_history_step, busy_ns), FIELD_NS, .nullable = true,
     .doc = "The time in which its work ran, if that was measured."},
    {MEMBER(profile_history_step, locked_busy_ns), FIELD_NS, .nullable = true,
     .doc = "The part of that in which it had a GPU lock, its own or an inherited one."},
    {MEMBER(profile_history_step, held_ns), FIELD_NS,
     .doc = "The time in which it had device memory."},
    {MEMBER(profile_history_step, mean_bytes), FIELD_BYTES, .doc = "How much, over held_ns."},
    {MEMBER(profile_history_step, peak_bytes), FIELD_BYTES,
     .doc = "The most; of summed workers, that of any one."},
    {MEMBER(profile_history_step, waited_ns), FIELD_NS,
     .doc = "Waiting for a lock, for room or for VRAM, summed over threads."},
    {0},
};

static const struct shape history_step_shape = {"history_step", sizeof(struct profile_history_step),
                                                step_fields, NULL};

static const struct field history_fields[] = {
    {MEMBER(profile_history, process), FIELD_PROCESS,
     .doc = "An id in processes. For a row of summed workers, times add up over them."},
    {MEMBER(profile_history, device), FIELD_NUMBER, .nullable = true,
     .doc = "The device's ordinal in that process; null if it only waited."},
    {MEMBER(profile_history, device_uuid), FIELD_TEXT, .nullable = true,
     .doc = "That device's UUID."},
    {MEMBER(profile_history, steps), FIELD_LIST, .shape = &history_step_shape,
     .doc = "In order, and shorter towards the end. Those in which nothing happened are left out."},
    {0},
};

const struct shape history_shape = {"history", sizeof(struct profile_history), history_fields,
                                    NULL};
