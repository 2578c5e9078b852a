#include "cuda/hooks/queries.h"

#include "cuda/driver/devices.h"
#include "sharing/hooks/vram.h"

static void tell(const struct call *call, const struct device *device, uint64_t free_bytes,
                 uint64_t total_bytes)
{
    uint64_t own_bytes =
        device ? __atomic_load_n(&device->record->memory.live_bytes, __ATOMIC_RELAXED) : 0;
    struct record_answer answer = {.free_bytes = free_bytes, .total_bytes = total_bytes};
    if (free_bytes + own_bytes < total_bytes)
        answer.others_bytes = total_bytes - free_bytes - own_bytes;
    if (device && *device->uuid)
        answer.gpus[0] = gpu_key(device->uuid);
    sharing_query_end(call->query_begun, call->ns, &answer);
}

void query_driver_answered(struct call *call, const size_t *free_bytes, const size_t *total_bytes)
{
    const struct device *device = context_device(context_current(call->thread));
    uint64_t total = total_bytes ? *total_bytes : device ? device->record->total_bytes : 0;
    tell(call, device, free_bytes ? *free_bytes : 0, free_bytes ? total : 0);
}

void query_nvml_answered(struct call *call, void *handle, uint64_t free_bytes, uint64_t total_bytes)
{
    tell(call, device_of_nvml(handle), free_bytes, total_bytes);
}
