/*
 * What GPUs are called in every view: by their number on their host, never by a process's own
 * number for them. Where that is unknown or names two GPUs, the start of the UUID stands in.
 */
#ifndef REPORT_LABELS_GPUS_H
#define REPORT_LABELS_GPUS_H

#include "report/profile/profile.h"

struct gpu_names {
    const struct profile *profile;
    const char **labels; /* "2" or "3f9a12bc", for each of the profile's devices */
    struct list *uses;   /* by process id: the GPUs that it used */
};

struct gpu_names gpu_names(struct pool *pool, const struct profile *profile);

/* The GPU that a process calls `ordinal`. These three give "?" for one that is not known. */
const char *gpu_of_ordinal(const struct gpu_names *names, int64_t process, int64_t ordinal);
const char *gpu_of_uuid(const struct gpu_names *names, const char *uuid);
const char *gpu_of_reading(const struct gpu_names *names,
                           const struct profile_vram_reading *reading);

/* All that a process used: "2", "0,1", "0-7"; "" for none. */
const char *gpus_of_process(struct pool *pool, const struct gpu_names *names, int64_t process);

/* All of the profile's, in the same form. */
const char *gpus_of_job(struct pool *pool, const struct gpu_names *names);

/* The first process that used a GPU, which tells its host. NULL if only NVML saw it. */
const struct profile_process *gpu_first_user(const struct profile *profile,
                                             const struct profile_device *device);

#endif
