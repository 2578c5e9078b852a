/*
 * What the entry points of the simulated libnvidia-ml.so.1 share. NVML's header is no part of the
 * build, so its documented ABI is restated here and beside each function.
 */
#ifndef SIM_NVML_ENTRY_H
#define SIM_NVML_ENTRY_H

#include "gpus.h"

enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NO_PERMISSION = 4,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    VERSION_MISMATCH = 25,
};

#define STRUCT_VERSION(type, version) (sizeof(type) | (version) << 24)

typedef const char *handle;

handle handle_of(int unit);
int unit_of(handle device);

/* Whether the library is initialised, and the entry point not one that SIMCUDA_FAIL names. */
int check_call(const char *entry, const void *answer);
int check_device(const char *entry, handle device, const void *answer);
int copy_text(char *answer, unsigned room, const char *text);

#define CHECK(device, answer) check_device(__func__, device, answer)
#define GIVE(device, answer, ...) (CHECK(device, answer) ?: (*(answer) = (__VA_ARGS__), SUCCESS))

#endif
