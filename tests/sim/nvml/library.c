/* NVML's start and end, its handles, and the queries about the system. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "entry.h"

static atomic_int users;
static char units[2 * MAX_DEVICES];

handle handle_of(int unit)
{
    return &units[unit];
}

int unit_of(handle device)
{
    uintptr_t unit = (uintptr_t)device - (uintptr_t)units;
    return unit < sizeof units ? (int)unit : -1;
}

static int planted_failure(const char *entry)
{
    const char *name = machine()->fail_name;
    return name && !strcmp(name, entry) ? machine()->fail_result : SUCCESS;
}

int check_call(const char *entry, const void *answer)
{
    return !users ? UNINITIALIZED : !answer ? INVALID_ARGUMENT : planted_failure(entry);
}

int check_device(const char *entry, handle device, const void *answer)
{
    return check_call(entry, answer) ?: unit_exists(unit_of(device)) ? SUCCESS : INVALID_ARGUMENT;
}

int copy_text(char *answer, unsigned room, const char *text)
{
    return (unsigned)snprintf(answer, room, "%s", text) < room ? SUCCESS : INSUFFICIENT_SIZE;
}

EXPORT int nvmlInit_v2(void)
{
    int result = planted_failure(__func__);
    users += result == SUCCESS;
    return result;
}

EXPORT int nvmlInit(void)
{
    return nvmlInit_v2();
}

EXPORT int nvmlInitWithFlags(unsigned flags)
{
    return nvmlInit_v2();
}

EXPORT int nvmlShutdown(void)
{
    if (!users)
        return UNINITIALIZED;
    users--;
    return SUCCESS;
}

EXPORT const char *nvmlErrorString(int result)
{
    static const char *const texts[VERSION_MISMATCH + 1] = {
        [SUCCESS] = "Success",
        [UNINITIALIZED] = "Uninitialized",
        [INVALID_ARGUMENT] = "Invalid Argument",
        [NOT_SUPPORTED] = "Not Supported",
        [NO_PERMISSION] = "Insufficient Permissions",
        [NOT_FOUND] = "Not Found",
        [INSUFFICIENT_SIZE] = "Insufficient Size",
        [VERSION_MISMATCH] = "Argument Version Mismatch",
    };
    return ((unsigned)result <= VERSION_MISMATCH ? texts[result] : NULL) ?: "Unknown Error";
}

EXPORT int nvmlSystemGetDriverVersion(char *version, unsigned room)
{
    return check_call(__func__, version) ?: copy_text(version, room, GPU_DRIVER_VERSION);
}

EXPORT int nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    return version ? (*version = machine()->version ?: 13000, SUCCESS) : INVALID_ARGUMENT;
}

EXPORT int nvmlSystemGetCudaDriverVersion(int *version)
{
    return nvmlSystemGetCudaDriverVersion_v2(version);
}
