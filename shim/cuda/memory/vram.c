#include "cuda/memory/vram.h"

#include "core/clock.h"
#include "cuda/driver/account.h"
#include "cuda/driver/captures.h"
#include "regions/observe.h"

static pthread_mutex_t readings_lock;

static struct record_reading reading_now(const struct call *call, const struct device *device,
                                         uint64_t free_bytes, uint64_t total_bytes)
{
    return (struct record_reading){
        .instant_ns = clock_now_ns(),
        .own_bytes = __atomic_load_n(&device->record->memory.live_bytes, __ATOMIC_RELAXED),
        .free_bytes = free_bytes,
        .total_bytes = total_bytes,
        .requested_bytes = call->bytes,
        .call = account_call_name(call->id),
    };
}

static void keep(struct record_readings *readings, struct record_reading reading, bool tightest)
{
    pthread_mutex_lock(&readings_lock);
    if (!readings->count || (tightest && reading.free_bytes < readings->notable.free_bytes))
        readings->notable = reading;
    readings->latest[readings->count++ % CUDA_READINGS] = reading;
    pthread_mutex_unlock(&readings_lock);
}

static void keep_query(const struct call *call, struct device *device, uint64_t free_bytes,
                       uint64_t total_bytes)
{
    if (!device)
        return;
    struct record_reading reading = reading_now(call, device, free_bytes, total_bytes);
    keep(&device->record->queries, reading, true);
    if (free_bytes <= total_bytes)
        levels_note_used(&device->used_levels, device->record->uuid, total_bytes - free_bytes,
                         reading.instant_ns);
}

void vram_queried(struct call *call, const size_t *free_bytes, const size_t *total_bytes)
{
    if (!call->counts)
        return;
    struct device *device = context_device(context_current(call->thread));
    if (!device || !free_bytes)
        keep_query(call, device, UINT64_MAX, 0);
    else
        keep_query(call, device, *free_bytes,
                   total_bytes ? *total_bytes : device->record->total_bytes);
}

void nvml_queried(struct call *call, void *handle, uint64_t free_bytes, uint64_t total_bytes)
{
    if (call->counts)
        keep_query(call, device_of_nvml(handle), free_bytes, total_bytes);
}

/* cuMemGetInfo covers only the current context's device, so this may push a primary context. */
static void ask_driver(struct call *call, struct device *device, size_t *free_bytes,
                       size_t *total_bytes)
{
    struct context *context = context_current(call->thread);
    bool entered = false;
    if (context_device(context) != device) {
        CUcontext primary = __atomic_load_n(&device->primary, __ATOMIC_RELAXED);
        entered = context_find(primary) && context_enter(primary);
        if (!entered)
            return;
    }
    CUstreamCaptureMode mode = captures_relax();
    if (DRIVER(memory_info, free_bytes, total_bytes) != CUDA_SUCCESS)
        *total_bytes = 0;
    captures_restore(mode);
    if (entered)
        context_leave();
}

void vram_exhausted(struct call *call, struct device *device)
{
    if (!device)
        return;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    levels_expect_sightings();
    ask_driver(call, device, &free_bytes, &total_bytes);
    keep(&device->record->failures, reading_now(call, device, free_bytes, total_bytes), false);
    observe_out_of_memory(call->thread, call->bytes);
}

void vram_after_fork(void)
{
    readings_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
