#include "cuda/driver/devices.h"

#include <pthread.h>
#include <string.h>

#include "core/line.h"
#include "core/missed.h"
#include "core/names.h"
#include "core/peak.h"
#include "core/recorder.h"
#include "core/window.h"
#include "cuda/driver/account.h"
#include "cuda/driver/driver.h"
#include "cuda/driver/visible.h"
#include "sharing/hooks/vram.h"
#include "trace/trace.h"

static struct {
    pthread_mutex_t lock; /* for adding a device */
    int count;            /* stored with release order, once the new device is whole */
    struct device all[MAX_DEVICES];
} devices;

bool peaks_are_stale;

static int device_count(void)
{
    return __atomic_load_n(&devices.count, __ATOMIC_ACQUIRE);
}

bool devices_are_several(void)
{
    return device_count() > 1;
}

static struct device *find(CUdevice ordinal, const void *nvml_handle)
{
    for (int i = 0, count = device_count(); i < count; i++)
        if (devices.all[i].record->ordinal == ordinal && devices.all[i].nvml_handle == nvml_handle)
            return &devices.all[i];
    return NULL;
}

struct facts {
    CUdevice ordinal;
    int host_number;
    void *nvml_handle;
    int driver;
    size_t total_bytes;
    char name[DEVICE_TEXT_BYTES];
    char uuid[DEVICE_TEXT_BYTES];
};

static void publish_number(const struct record_cuda_device *device, int number)
{
    struct record_cuda_device_number *record = recorder_alloc(sizeof *record);
    if (!record)
        return;
    record->ordinal = device->ordinal;
    record->uuid = device->uuid;
    record->number = (uint32_t)number;
    recorder_publish(record, RECORD_CUDA_DEVICE_NUMBER, 0);
}

static struct device *append(const struct facts *facts)
{
    if (devices.count == MAX_DEVICES) {
        missed_add(RECORD_MISSED_COUNTS, "uses of more than 128 devices", 1);
        return NULL;
    }
    struct record_cuda_device *record = recorder_alloc(sizeof *record);
    if (!record)
        return NULL;
    record->ordinal = facts->ordinal;
    record->name = *facts->name ? name_id(facts->name) : 0;
    record->uuid = *facts->uuid ? name_id(facts->uuid) : 0;
    record->driver = facts->driver;
    record->total_bytes = facts->total_bytes;
    if (facts->host_number != NO_HOST_NUMBER)
        publish_number(record, facts->host_number);
    recorder_publish(record, RECORD_CUDA_DEVICE,
                     offsetof(struct record_cuda_device, memory.peak_bytes));

    struct device *device = &devices.all[devices.count];
    *device = (struct device){.record = record, .nvml_handle = facts->nvml_handle};
    memcpy(device->uuid, facts->uuid, sizeof device->uuid);
    __atomic_store_n(&devices.count, devices.count + 1, __ATOMIC_RELEASE);
    return device;
}

static struct device *add(const struct facts *facts)
{
    pthread_mutex_lock(&devices.lock);
    struct device *device = find(facts->ordinal, facts->nvml_handle);
    if (!device)
        device = append(facts);
    pthread_mutex_unlock(&devices.lock);
    return device;
}

static void write_uuid(char text[DEVICE_TEXT_BYTES], const CUuuid *uuid)
{
    static const char digits[] = "0123456789abcdef";
    struct line line = line_start(text, DEVICE_TEXT_BYTES);
    line_add(&line, "GPU");
    for (int i = 0; i < 16; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            line_add(&line, "-");
        line_add_bytes(&line, &digits[(unsigned char)uuid->bytes[i] >> 4], 1);
        line_add_bytes(&line, &digits[uuid->bytes[i] & 15], 1);
    }
}

struct device *device_find(CUdevice ordinal)
{
    return find(ordinal, NULL);
}

struct device *device_get(CUdevice ordinal)
{
    struct device *device = device_find(ordinal);
    if (device)
        return device;
    struct facts facts = {.ordinal = ordinal, .host_number = NO_HOST_NUMBER};
    CUuuid uuid;
    int count;
    if (DRIVER(device_count, &count) == CUDA_SUCCESS)
        facts.host_number = visible_host_number(ordinal, count);
    DRIVER(version, &facts.driver);
    DRIVER(device_bytes, &facts.total_bytes, ordinal);
    DRIVER(device_name, facts.name, sizeof facts.name - 1, ordinal);
    if (DRIVER(device_uuid_v2, &uuid, ordinal) == CUDA_SUCCESS ||
        DRIVER(device_uuid, &uuid, ordinal) == CUDA_SUCCESS)
        write_uuid(facts.uuid, &uuid);
    return add(&facts);
}

struct device *device_of_nvml(void *handle)
{
    struct facts facts = {.ordinal = -1, .host_number = NO_HOST_NUMBER, .nvml_handle = handle};
    struct device *known = find(-1, handle);
    if (known)
        memcpy(facts.uuid, known->uuid, sizeof facts.uuid);
    else if (DRIVER_READ(nvml_uuid))
        DRIVER_READ(nvml_uuid)(handle, facts.uuid, sizeof facts.uuid - 1);

    /* The two libraries number devices differently. A MIG slice's UUID begins with "MIG-". */
    const size_t prefix = strlen("GPU-");
    for (int i = 0, count = device_count(); i < count && *facts.uuid; i++) {
        struct device *device = &devices.all[i];
        if (!device->nvml_handle && strcmp(device->uuid + prefix, facts.uuid + prefix) == 0)
            return device;
    }
    if (known)
        return known;
    if (DRIVER_READ(nvml_name))
        DRIVER_READ(nvml_name)(handle, facts.name, sizeof facts.name - 1);
    unsigned index;
    if (DRIVER_READ(nvml_index) && DRIVER_READ(nvml_index)(handle, &index) == 0)
        facts.host_number = (int)index;
    return add(&facts);
}

/* Relaxed: each figure stands alone, and the peak is the largest that any thread has seen. */
static uint64_t change_level(struct record_level *level, int64_t change)
{
    uint64_t live = __atomic_add_fetch(&level->live_bytes, (uint64_t)change, __ATOMIC_RELAXED);
    if (window_is_open())
        raise_to(&level->peak_bytes, live);
    else
        __atomic_store_n(&peaks_are_stale, true, __ATOMIC_RELAXED);
    return live;
}

static void note_memory(struct device *device)
{
    gauge_note(&device->memory_gauge, CURVE_MEMORY, device->record->ordinal,
               &device->record->memory.live_bytes);
}

void device_note_freed(struct device *device)
{
    if (device && device->record)
        note_memory(device);
}

void device_change(struct shim_thread *thread, struct device *device, int64_t change,
                   uint64_t ticks)
{
    if (!device) {
        change_level(&account_process()->pinned_memory, change);
        return;
    }
    sharing_memory_changed(change_level(&account_process()->device_memory, change), change > 0);
    uint64_t live = change_level(&device->record->memory, change);
    trace_memory(thread, (uint32_t)device->record->ordinal, live, ticks);
    levels_note_own(&device->own_levels, device->record->uuid, &device->record->memory.live_bytes);
    if (change > 0)
        note_memory(device);
}

static void catch_up(struct record_level *level)
{
    raise_to(&level->peak_bytes, __atomic_load_n(&level->live_bytes, __ATOMIC_RELAXED));
}

void devices_catch_up(void)
{
    if (!devices_lag())
        return;
    __atomic_store_n(&peaks_are_stale, false, __ATOMIC_RELAXED);
    catch_up(&account_process()->device_memory);
    catch_up(&account_process()->pinned_memory);
    for (int i = 0, count = device_count(); i < count; i++)
        catch_up(&devices.all[i].record->memory);
}

void devices_reset_peaks(void)
{
    struct record_cuda_process *process = __atomic_load_n(&account.process, __ATOMIC_ACQUIRE);
    if (!process)
        return;
    __atomic_store_n(&process->device_memory.peak_bytes, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&process->pinned_memory.peak_bytes, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&peaks_are_stale, true, __ATOMIC_RELAXED);
    if (window_is_open())
        devices_catch_up();
}

void devices_after_fork(void)
{
    memset(&devices, 0, sizeof devices);
    peaks_are_stale = false;
}
