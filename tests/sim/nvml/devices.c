/* How NVML finds a GPU or a MIG slice, and what each is called. */
#include <stdio.h>

#include "entry.h"

struct pci_info {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[GPU_BUS_ID_BYTES];
};

static int give_handle(handle *device, int unit, int if_absent)
{
    return unit < 0 ? if_absent : (*device = handle_of(unit), SUCCESS);
}

EXPORT int nvmlDeviceGetCount_v2(unsigned *count)
{
    return check_call(__func__, count) ?: (*count = gpu_count(), SUCCESS);
}

EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *device)
{
    return check_call(__func__, device)
               ?: give_handle(device, gpu_by_index(index), INVALID_ARGUMENT);
}

EXPORT int nvmlDeviceGetHandleByPciBusId_v2(const char *id, handle *device)
{
    return check_call(__func__, id ? device : NULL)
               ?: give_handle(device, gpu_by_bus_id(id), NOT_FOUND);
}

EXPORT int nvmlDeviceGetHandleByUUID(const char *uuid, handle *device)
{
    return check_call(__func__, uuid ? device : NULL)
               ?: give_handle(device, unit_by_uuid(uuid), NOT_FOUND);
}

EXPORT int nvmlDeviceGetIndex(handle device, unsigned *index)
{
    return GIVE(device, index, (unsigned)unit_of(device) % MAX_DEVICES);
}

EXPORT int nvmlDeviceGetName(handle device, char *name, unsigned room)
{
    return CHECK(device, name) ?: copy_text(name, room, machine()->device_name);
}

EXPORT int nvmlDeviceGetUUID(handle device, char *uuid, unsigned room)
{
    char text[MACHINE_UUID_BYTES];
    return CHECK(device, uuid) ?: copy_text(uuid, room, machine_uuid_text(unit_of(device), text));
}

EXPORT int nvmlDeviceGetPciInfo_v3(handle device, struct pci_info *info)
{
    enum { NVIDIA_VENDOR_ID = 0x10de };
    if (CHECK(device, info))
        return CHECK(device, info);
    *info =
        (struct pci_info){.bus = unit_index(unit_of(device)) + 1, .device_id = NVIDIA_VENDOR_ID};
    snprintf(info->legacy_bus_id, sizeof info->legacy_bus_id, "0000:%02X:00.0", info->bus & 0xff);
    unit_bus_id(unit_of(device), info->bus_id);
    return SUCCESS;
}

EXPORT int nvmlDeviceGetMigMode(handle device, unsigned *current, unsigned *pending)
{
    return GIVE(device, current, unit_is_sliced(unit_of(device)))
               ?: GIVE(device, pending, *current);
}

EXPORT int nvmlDeviceIsMigDeviceHandle(handle device, unsigned *is_slice)
{
    return GIVE(device, is_slice, unit_is_slice(unit_of(device)));
}

EXPORT int nvmlDeviceGetMaxMigDeviceCount(handle device, unsigned *count)
{
    return GIVE(device, count, unit_is_sliced(unit_of(device)) ? MAX_DEVICES : 0);
}

EXPORT int nvmlDeviceGetMigDeviceHandleByIndex(handle device, unsigned index, handle *slice)
{
    int unit = unit_of(device);
    bool exists = unit_is_sliced(unit) && index < (unsigned)unit_device_count(unit);
    return CHECK(device, slice)
               ?: give_handle(slice, exists ? unit_first_device(unit) + (int)index : -1, NOT_FOUND);
}

static int check_slice(const char *entry, handle slice, const void *answer)
{
    return check_device(entry, slice, answer)
               ?: unit_is_slice(unit_of(slice)) ? SUCCESS
                                                : NOT_SUPPORTED;
}

EXPORT int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(handle slice, handle *device)
{
    return check_slice(__func__, slice, device)
               ?: give_handle(device, machine_gpu_of(unit_of(slice)), NOT_FOUND);
}

EXPORT int nvmlDeviceGetGpuInstanceId(handle slice, unsigned *id)
{
    return check_slice(__func__, slice, id)
               ?: (*id = (unsigned)(unit_of(slice) % machine()->slices), SUCCESS);
}

EXPORT int nvmlDeviceGetComputeInstanceId(handle slice, unsigned *id)
{
    return check_slice(__func__, slice, id) ?: (*id = 0, SUCCESS);
}
