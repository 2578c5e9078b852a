#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/context.h"

static int visible[MAX_DEVICES];
static int visible_count;

/* An item of CUDA_VISIBLE_DEVICES: a number, or the start of a UUID. Else -1. */
static long device_named(const char *item, size_t length)
{
    for (int device = 0; device < machine()->devices && length > strlen("GPU-"); device++) {
        char uuid[MACHINE_UUID_BYTES];
        if (strncmp(item, machine_uuid_text(device, uuid), length) == 0)
            return device;
    }
    char *end;
    long number = strtol(item, &end, 10);
    return end == item ? -1 : number;
}

CUresult devices_find(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES") ?: "0,1,2,3,4,5,6,7";
    for (visible_count = 0; visible_count < MAX_DEVICES; visible_count++) {
        const char *end = list + strcspn(list, ",");
        long device = device_named(list, (size_t)(end - list));
        if (device < 0 || device >= machine()->devices)
            break;
        visible[visible_count] = (int)device;
        list = end + (*end == ',');
    }
    return visible_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < visible_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

int device_physical(CUdevice device)
{
    return visible[device];
}

CUdevice device_visible(int physical)
{
    for (CUdevice device = 0; device < visible_count; device++)
        if (visible[device] == physical)
            return device;
    return CU_DEVICE_INVALID;
}

static int attribute_value(CUdevice_attribute attribute, CUdevice device)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
        return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
        return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
        return 65535;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
        return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return 163 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return 164 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
        return 65536;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return 2048;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
        return 40 << 20;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
        return 5120;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
        return 1410000;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
        return 1215000;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
        return 32;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        return 512;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return COMPUTE_MAJOR;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return COMPUTE_MINOR;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
        return 1 + machine_gpu_of(visible[device]) % MAX_DEVICES;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
        return 1;
    default:
        return 0;
    }
}

static CUresult get_name(char *name, int bytes, CUdevice device)
{
    TRY(device_check(device));
    if (!name || bytes <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, (size_t)bytes, "%s", machine()->device_name);
    return CUDA_SUCCESS;
}

static CUresult get_bus_id(char *id, int bytes, CUdevice device)
{
    TRY(device_check(device));
    if (!id || bytes <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(id, (size_t)bytes, "0000:%02x:00.0",
             1 + machine_gpu_of(visible[device]) % MAX_DEVICES);
    return CUDA_SUCCESS;
}

static CUresult get_uuid(CUuuid *uuid, CUdevice device, bool of_whole_gpu)
{
    TRY(device_check(device));
    if (!uuid)
        return CUDA_ERROR_INVALID_VALUE;
    machine_uuid(of_whole_gpu ? machine_gpu_of(visible[device]) : visible[device],
                 (unsigned char *)uuid->bytes);
    return CUDA_SUCCESS;
}

ENTRY(cuDeviceGetCount, , 2000, INITIALIZED, (int *count), GIVE(count, visible_count))
ENTRY(cuDeviceGet, , 2000, INITIALIZED, (CUdevice * device, int ordinal),
      device_check(ordinal) ?: GIVE(device, ordinal))
ENTRY(cuDeviceGetName, , 2000, INITIALIZED, (char *name, int bytes, CUdevice device),
      get_name(name, bytes, device))
ENTRY(cuDeviceGetPCIBusId, , 4010, INITIALIZED, (char *id, int bytes, CUdevice device),
      get_bus_id(id, bytes, device))
ENTRY(cuDeviceGetUuid, , 9020, INITIALIZED, (CUuuid * uuid, CUdevice device),
      get_uuid(uuid, device, true))
ENTRY(cuDeviceGetUuid, _v2, 11040, INITIALIZED, (CUuuid * uuid, CUdevice device),
      get_uuid(uuid, device, false))
ENTRY(cuDeviceTotalMem, _v2, 3020, INITIALIZED, (size_t * bytes, CUdevice device),
      device_check(device) ?: GIVE(bytes, machine()->vram_bytes))
ENTRY(cuDeviceGetAttribute, , 2000, INITIALIZED,
      (int *value, CUdevice_attribute attribute, CUdevice device),
      device_check(device) ?: GIVE(value, attribute_value(attribute, device)))
ENTRY(cuDeviceComputeCapability, , 2000, INITIALIZED, (int *major, int *minor, CUdevice device),
      device_check(device) ?: GIVE(major, COMPUTE_MAJOR) ?: GIVE(minor, COMPUTE_MINOR))
ENTRY(cuDeviceCanAccessPeer, , 4000, INITIALIZED, (int *can, CUdevice device, CUdevice peer),
      device_check(device) ?: device_check(peer) ?: GIVE(can, device != peer))
