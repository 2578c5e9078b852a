/* NVML's readings other than memory. They are those of a server's GPU, with no fan or display. */
#include "entry.h"

struct utilization {
    unsigned gpu, memory;
};

struct temperature {
    unsigned version;
    int sensor, celsius;
};

EXPORT int nvmlDeviceGetUtilizationRates(handle device, struct utilization *rates)
{
    if (machine()->slices)
        return CHECK(device, rates) ?: NOT_SUPPORTED;
    return GIVE(device, rates, (struct utilization){.gpu = unit_utilization(unit_of(device))});
}

EXPORT int nvmlDeviceGetClockInfo(handle device, int clock, unsigned *mhz)
{
    enum { MEMORY_CLOCK = 2 };
    return GIVE(device, mhz, clock == MEMORY_CLOCK ? 1215 : 1410);
}

EXPORT int nvmlDeviceGetMaxClockInfo(handle device, int clock, unsigned *mhz)
{
    return nvmlDeviceGetClockInfo(device, clock, mhz);
}

EXPORT int nvmlDeviceGetTemperature(handle device, int sensor, unsigned *celsius)
{
    return sensor ? INVALID_ARGUMENT : GIVE(device, celsius, GPU_CELSIUS);
}

EXPORT int nvmlDeviceGetTemperatureV(handle device, struct temperature *temperature)
{
    if (CHECK(device, temperature))
        return CHECK(device, temperature);
    if (temperature->version != STRUCT_VERSION(*temperature, 1))
        return VERSION_MISMATCH;
    return temperature->sensor ? INVALID_ARGUMENT : (temperature->celsius = GPU_CELSIUS, SUCCESS);
}

EXPORT int nvmlDeviceGetCudaComputeCapability(handle device, int *major, int *minor)
{
    return GIVE(device, major, COMPUTE_MAJOR) ?: GIVE(device, minor, COMPUTE_MINOR);
}

#define CONSTANT(name, value)                                                                      \
    EXPORT int name(handle device, unsigned *answer)                                               \
    {                                                                                              \
        return GIVE(device, answer, value);                                                        \
    }

/* Power is in milliwatts. Zero is the state P0, the default compute mode, and "disabled". */
CONSTANT(nvmlDeviceGetPowerUsage, 60000)
CONSTANT(nvmlDeviceGetPowerManagementLimit, 400000)
CONSTANT(nvmlDeviceGetEnforcedPowerLimit, 400000)
CONSTANT(nvmlDeviceGetPerformanceState, 0)
CONSTANT(nvmlDeviceGetComputeMode, 0)
CONSTANT(nvmlDeviceGetPersistenceMode, 0)
CONSTANT(nvmlDeviceGetDisplayActive, 0)
CONSTANT(nvmlDeviceGetDisplayMode, 0)

/* NVML's documents let a GPU refuse each of these. Clients expect to find them all the same. */
#define UNSUPPORTED(name, ...)                                                                     \
    EXPORT int name(handle device, __VA_ARGS__)                                                    \
    {                                                                                              \
        return CHECK(device, device) ?: NOT_SUPPORTED;                                             \
    }

UNSUPPORTED(nvmlDeviceGetDecoderUtilization, unsigned *percent, unsigned *period_us)
UNSUPPORTED(nvmlDeviceGetDriverModel, int *current, int *pending)
UNSUPPORTED(nvmlDeviceGetDriverModel_v2, int *current, int *pending)
UNSUPPORTED(nvmlDeviceGetEncoderUtilization, unsigned *percent, unsigned *period_us)
UNSUPPORTED(nvmlDeviceGetFanSpeed, unsigned *percent)
UNSUPPORTED(nvmlDeviceGetGpuFabricInfoV, void *fabric)
UNSUPPORTED(nvmlDeviceGetNvLinkRemoteDeviceType, unsigned link, void *type)
UNSUPPORTED(nvmlDeviceGetNvLinkRemotePciInfo_v2, unsigned link, void *address)
UNSUPPORTED(nvmlDeviceGetPcieThroughput, int counter, unsigned *kilobytes_a_second)
UNSUPPORTED(nvmlDeviceGetProcessUtilization, void *samples, unsigned *count, uint64_t since_us)
UNSUPPORTED(nvmlDeviceGetSerial, char *serial, unsigned room)
UNSUPPORTED(nvmlDeviceGetTotalEccErrors, int type, int counter, uint64_t *count)
