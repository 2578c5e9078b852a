/* The shapes of devices and their memory. */
#include "report/profile/cuda.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field pinned_fields[] = {
    {MEMBER(profile_pinned, allocs), FIELD_COUNT, .doc = "Blocks allocated or registered."},
    {MEMBER(profile_pinned, frees), FIELD_COUNT, .doc = "Blocks freed or unregistered."},
    {MEMBER(profile_pinned, alloc_bytes), FIELD_BYTES, .doc = "The sizes of all blocks, added up."},
    {MEMBER(profile_pinned, peak_bytes), FIELD_BYTES,
     .doc = "The most that was pinned at once; an upper bound where peak_is_sum is true."},
    {MEMBER(profile_pinned, largest_peak_bytes), FIELD_BYTES, .merge = MERGE_MAX,
     .doc = "The highest peak of any one process."},
    {MEMBER(profile_pinned, live_bytes), FIELD_BYTES,
     .doc = "Still pinned when each process was last seen."},
    {MEMBER(profile_pinned, host_ns), FIELD_NS, .doc = "Time in those calls."},
    {MEMBER(profile_pinned, peak_is_sum), FIELD_BOOL, .merge = MERGE_MAX,
     .doc = "Whether peak_bytes adds up the peaks of several processes."},
    {MEMBER(profile_pinned, threads), FIELD_COUNT, .nullable = true, .merge = MERGE_MAX,
     .doc = "The most threads that were seen at once in a process that pinned memory."},
    {0},
};

const struct shape pinned_shape = {"pinned", sizeof(struct profile_pinned), pinned_fields, NULL};

static const struct field user_fields[] = {
    {MEMBER(profile_device_user, process), FIELD_PROCESS, .doc = "An id in processes."},
    {MEMBER(profile_device_user, ordinal), FIELD_NUMBER,
     .doc = "The device's number in that process."},
    {MEMBER(profile_device_user, peak_bytes), FIELD_BYTES,
     .doc = "The most that it had reserved there at once."},
    {MEMBER(profile_device_user, live_bytes), FIELD_BYTES,
     .doc = "What it still had reserved there when last seen."},
    {MEMBER(profile_device_user, summed), FIELD_COUNT,
     .doc = "How many workers of a summed row used it; 0 for one process."},
    {0},
};

const struct shape device_user_shape = {"device_user", sizeof(struct profile_device_user),
                                        user_fields, NULL};

static const struct field step_fields[] = {
    {MEMBER(profile_summed_step, process), FIELD_PROCESS,
     .doc = "A summed row in processes, whose boot_id names the clock."},
    {MEMBER(profile_summed_step, instant_ns), FIELD_NUMBER, .doc = "When, on CLOCK_MONOTONIC."},
    {MEMBER(profile_summed_step, change_bytes), FIELD_NUMBER,
     .doc = "The rise or fall. Steps that cannot change the peak are left out."},
    {0},
};

const struct shape summed_step_shape = {"summed_step", sizeof(struct profile_summed_step),
                                        step_fields, NULL};

static const struct field device_fields[] = {
    {MEMBER(profile_device, name), FIELD_TEXT, .nullable = true, .doc = "Its model."},
    {MEMBER(profile_device, uuid), FIELD_TEXT, .nullable = true, .merge = MERGE_KEY,
     .doc = "Its UUID, as nvidia-smi writes it."},
    {MEMBER(profile_device, number), FIELD_NUMBER, .nullable = true, .merge = MERGE_MAX,
     .doc = "Its number on its host, or in its container, whatever CUDA_VISIBLE_DEVICES hides."},
    {MEMBER(profile_device, ordinal), FIELD_NUMBER, .nullable = true,
     .doc = "Its number in the first process that used it."},
    {MEMBER(profile_device, driver), FIELD_NUMBER, .nullable = true,
     .doc = "The driver's CUDA version: 12040 for 12.4."},
    {MEMBER(profile_device, total_bytes), FIELD_BYTES, .nullable = true, .merge = MERGE_MAX,
     .doc = "Its memory."},
    {MEMBER(profile_device, peak_bytes), FIELD_BYTES,
     .doc = "The most reserved on it at once; an upper bound where peak_is_sum is true."},
    {MEMBER(profile_device, live_bytes), FIELD_BYTES,
     .doc = "Still reserved on it when each process was last seen."},
    {MEMBER(profile_device, vram_queries), FIELD_COUNT,
     .doc = "Queries of its free memory, through the driver or NVML."},
    {MEMBER(profile_device, out_of_memory_errors), FIELD_COUNT,
     .doc = "Calls that failed for want of its memory."},
    {MEMBER(profile_device, peak_is_sum), FIELD_BOOL, .merge = MERGE_MAX,
     .doc = "Whether peak_bytes adds up the peaks of processes that ran side by side."},
    {MEMBER(profile_device, users), FIELD_LIST, .shape = &device_user_shape,
     .doc = "The processes that used it."},
    {MEMBER(profile_device, summed_steps), FIELD_LIST, .shape = &summed_step_shape,
     .doc = "What the workers in summed rows add to peak_bytes, over time."},
    {0},
};

const struct shape device_shape = {"device", sizeof(struct profile_device), device_fields, NULL};

#define READING(name) MEMBER(profile_vram_reading, name)

static const struct field holder_fields[] = {
    {"process", offsetof(struct profile_memory_holder, process), FIELD_PROCESS,
     .doc = "An id in processes."},
    {"bytes", offsetof(struct profile_memory_holder, bytes), FIELD_BYTES,
     .doc = "What it had on the device."},
    {0},
};

const struct shape memory_holder_shape = {"memory_holder", sizeof(struct profile_memory_holder),
                                          holder_fields, NULL};

static const struct field reading_fields[] = {
    {READING(process), FIELD_PROCESS, .doc = "An id in processes."},
    {READING(device), FIELD_NUMBER, .nullable = true,
     .doc = "The device's number in that process; null for one that it only saw through NVML."},
    {READING(device_uuid), FIELD_TEXT, .nullable = true, .doc = "That device's UUID."},
    {READING(call), FIELD_TEXT, .nullable = true, .doc = "The query, or the call that failed."},
    {READING(out_of_memory), FIELD_BOOL, .doc = "Whether this is an error rather than a query."},
    {READING(tightest), FIELD_BOOL,
     .doc = "Whether it found the least free memory of its process's queries of this device."},
    {READING(epoch_ns), FIELD_NUMBER, .doc = "When, by its host's clock."},
    {READING(requested_bytes), FIELD_BYTES, .nullable = true, .doc = "What the call asked for."},
    {READING(own_bytes), FIELD_BYTES, .doc = "What the process had reserved there."},
    {READING(other_bytes), FIELD_BYTES, .nullable = true,
     .doc = "The rest in use: by other processes, and for this one's context, code and pools."},
    {READING(free_bytes), FIELD_BYTES, .nullable = true, .doc = "What was free."},
    {READING(total_bytes), FIELD_BYTES, .nullable = true, .doc = "The device's memory."},
    {READING(holders), FIELD_LIST, .shape = &memory_holder_shape,
     .doc = "The other processes that had memory on the device then, the largest first."},
    {READING(reason), FIELD_TEXT, .nullable = true, .doc = "Why holders may lack some."},
    {0},
};

const struct shape vram_reading_shape = {"vram_reading", sizeof(struct profile_vram_reading),
                                         reading_fields, NULL};
