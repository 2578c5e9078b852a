/* Merges a record's devices, their memory figures and their VRAM readings into the profile. */
#include "record/thread.h"
#include "report/merge/cuda/cuda.h"

static void add_reading(struct cuda_merge *merge, const struct record_cuda_device *device,
                        const struct record_reading *entry, bool out_of_memory, bool tightest)
{
    if (!entry->instant_ns)
        return;
    struct profile_vram_reading reading;
    shape_init(&vram_reading_shape, &reading);
    reading.process = merge->process->id;
    reading.device = device->ordinal < 0 ? PROFILE_NULL : device->ordinal;
    reading.device_uuid = record_name(merge->record, device->uuid);
    reading.call = record_name(merge->record, entry->call);
    reading.out_of_memory = out_of_memory;
    reading.tightest = tightest;
    reading.epoch_ns = record_epoch_ns(merge->record, entry->instant_ns);
    reading.requested_bytes = out_of_memory ? profile_number(entry->requested_bytes) : PROFILE_NULL;
    reading.own_bytes = profile_number(entry->own_bytes);
    if (entry->total_bytes) {
        reading.total_bytes = profile_number(entry->total_bytes);
        reading.free_bytes = profile_number(entry->free_bytes);
        /* Managed memory counts as the process's own even while it is not on the device. */
        int64_t used_bytes = reading.total_bytes - reading.free_bytes;
        reading.other_bytes = used_bytes > reading.own_bytes ? used_bytes - reading.own_bytes : 0;
    }
    struct profile *profile = merge->profile;
    shape_add(profile->pool, &profile->cuda.vram_readings, &vram_reading_shape, &reading);
}

static void add_readings(struct cuda_merge *merge, const struct record_cuda_device *device,
                         const struct record_readings *readings, bool out_of_memory)
{
    add_reading(merge, device, &readings->notable, out_of_memory, !out_of_memory);
    for (unsigned i = 0; i < CUDA_READINGS; i++)
        if (readings->latest[i].instant_ns != readings->notable.instant_ns)
            add_reading(merge, device, &readings->latest[i], out_of_memory, false);
}

static int64_t number_of(const struct record_cuda_device *device, const struct list *numbers)
{
    for (size_t i = 0; i < numbers->count; i++) {
        const struct record_cuda_device_number *entry = numbers->items[i];
        if (entry->ordinal == device->ordinal && entry->uuid == device->uuid)
            return entry->number;
    }
    return PROFILE_NULL;
}

static void add_device(struct cuda_merge *merge, const struct record_cuda_device *entry,
                       int64_t number)
{
    struct profile *profile = merge->profile;
    struct profile_device facts = {
        .name = record_name(merge->record, entry->name),
        .uuid = record_name(merge->record, entry->uuid),
        .number = number,
        .ordinal = entry->ordinal < 0 ? PROFILE_NULL : entry->ordinal,
        .driver = entry->driver ? entry->driver : PROFILE_NULL,
        .total_bytes = entry->total_bytes ? profile_number(entry->total_bytes) : PROFILE_NULL,
        .peak_bytes = profile_number(entry->memory.peak_bytes),
        .live_bytes = profile_number(entry->memory.live_bytes),
        .vram_queries = profile_number(entry->queries.count),
        .out_of_memory_errors = profile_number(entry->failures.count),
    };
    struct profile_device *device =
        shape_add(profile->pool, &profile->cuda.devices, &device_shape, &facts);
    add_readings(merge, entry, &entry->queries, false);
    add_readings(merge, entry, &entry->failures, true);
    if (entry->ordinal < 0)
        return;

    struct profile_device_user user = {merge->process->id, entry->ordinal, facts.peak_bytes,
                                       .live_bytes = facts.live_bytes};
    shape_add(profile->pool, &device->users, &device_user_shape, &user);
    if (merge->process->device == PROFILE_NULL) {
        merge->process->device = entry->ordinal;
        merge->process->device_uuid = device->uuid;
    }
}

void merge_devices(struct cuda_merge *merge)
{
    struct list devices =
        record_entries(merge->record, RECORD_CUDA_DEVICE, sizeof(struct record_cuda_device));
    struct list numbers = record_entries(merge->record, RECORD_CUDA_DEVICE_NUMBER,
                                         sizeof(struct record_cuda_device_number));
    for (size_t i = 0; i < devices.count; i++)
        add_device(merge, devices.items[i], number_of(devices.items[i], &numbers));

    const struct record_cuda_process *entry = merge->entry;
    merge->totals.live_bytes = profile_number(entry->device_memory.live_bytes);
    merge->totals.peak_bytes = profile_number(entry->device_memory.peak_bytes);
    merge->totals.largest_peak_bytes = merge->totals.peak_bytes;
    int64_t pinned_peak_bytes = profile_number(entry->pinned_memory.peak_bytes);
    size_t threads =
        record_entries(merge->record, RECORD_THREAD, sizeof(struct record_thread)).count;
    shape_merge(merge->profile->pool, &pinned_shape, &merge->profile->cuda.pinned,
                &(struct profile_pinned){
                    .live_bytes = profile_number(entry->pinned_memory.live_bytes),
                    .peak_bytes = pinned_peak_bytes,
                    .largest_peak_bytes = pinned_peak_bytes,
                    .threads = pinned_peak_bytes ? (int64_t)threads : PROFILE_NULL,
                });
}
