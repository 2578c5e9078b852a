/* The devices that the process uses, and how much memory it holds on each. */
#ifndef SHIM_CUDA_DRIVER_DEVICES_H
#define SHIM_CUDA_DRIVER_DEVICES_H

#include "core/thread.h"
#include "cuda/driver/abi.h"
#include "history/gauge.h"
#include "trace/levels.h"

enum { DEVICE_TEXT_BYTES = 96 };

struct device {
    struct record_cuda_device *record;
    char uuid[DEVICE_TEXT_BYTES]; /* as NVML writes it; empty if unknown */
    void *nvml_handle;            /* for one that was only seen through NVML */
    /* Written under hooks/teardown.c's primary_locks. Others read the handle relaxed. */
    CUcontext primary;
    int primary_retains;
    struct activity *activity; /* under the timeline's lock */
    struct level_cursor own_levels;
    struct level_cursor used_levels;
    struct gauge memory_gauge;
    struct gauge blind_gauge;
    uint64_t is_blind; /* see device_set_blind */
};

/* These give NULL only where there is no room. */
struct device *device_get(CUdevice ordinal);
struct device *device_of_nvml(void *handle);

/* NULL for one that has not been used. */
struct device *device_find(CUdevice ordinal);

bool devices_are_several(void);

/* Adds `change` to the live bytes on `device`, or to those of pinned host memory if it is NULL. */
void device_change(struct shim_thread *thread, struct device *device, int64_t change,
                   uint64_t ticks);

/* -1 for NULL, and in a child that a signal handler has forked from within a hook. */
static inline int32_t device_ordinal(const struct device *device)
{
    const struct record_cuda_device *record = device ? device->record : NULL;
    return record ? record->ordinal : -1;
}

/* After a fall, once the memory has gone: a free may first wait for the device's work. */
void device_note_freed(struct device *device);

/* Whether work may be running that was submitted outside the window. `device` may be NULL. */
static inline void device_set_blind(struct device *device, bool is_blind)
{
    if (__builtin_expect(device && __atomic_load_n(&device->is_blind, __ATOMIC_RELAXED) != is_blind,
                         0)) {
        __atomic_store_n(&device->is_blind, is_blind, __ATOMIC_SEQ_CST);
        gauge_note(&device->blind_gauge, CURVE_BLIND, device_ordinal(device), &device->is_blind);
    }
}

extern bool peaks_are_stale __attribute__((visibility("hidden")));

/* Whether devices_catch_up has anything to do. */
static inline bool devices_lag(void)
{
    return __atomic_load_n(&peaks_are_stale, __ATOMIC_RELAXED);
}

/* Call it while the window is open: raises the peaks by what was allocated while it was closed. */
void devices_catch_up(void);

/* Starts the peaks again from what is live now. */
void devices_reset_peaks(void);

void devices_after_fork(void);

#endif
