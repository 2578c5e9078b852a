/* Asks NVML who has each GPU's memory. Any of this may block for good, so an errand does it. */
#ifndef COMMAND_MACHINE_CENSUS_H
#define COMMAND_MACHINE_CENSUS_H

#include "base/list.h"
#include "record/sightings.h"

/* A program that a worker execs has made its record by then, if it is going to. */
#define CENSUS_EXEC_NS UINT64_C(200000000)

struct census_user {
    const struct record_stranger *who;
    uint64_t bytes;
};

/* A GPU, or a MIG slice. */
struct census_gpu {
    const char *uuid;
    uint32_t number_key; /* gpu_number_key; 0 for a slice */
    uint32_t number;     /* as nvidia-smi shows it; for a slice, that of its GPU */
    enum census_verdict verdict;
    uint64_t read_ns;
    int64_t used_bytes;    /* null if unknown */
    uint64_t listed_bytes; /* of the processes that can be seen from here, the job's too */
    struct list strangers; /* of struct census_user */
    void *device;          /* NVML's handle */
};

/* All zeroes is a start. */
struct census {
    /* The caller sets these. */
    struct pool own_pool;
    struct index own;       /* the pids that are not to be described, as keys */
    const char *own_folder; /* nor is a process that maps a record from there; may be NULL */
    bool keeps_full_commands;
    /* For accounts of use: no display server; commands read anew, and a worker's from its job. */
    bool is_for_usage;

    enum census_verdict failure; /* CENSUS_NONE if there are `gpus` */
    struct list gpus;            /* of struct census_gpu */
    uint64_t cost_ns;            /* of CPU time, without NVML's start */

    void *nvml;
    struct pool pool;
    struct index described; /* of struct record_stranger, by pid */
};

/* Replaces the last results. NVML stays open, since starting it is what costs. */
void census_take(struct census *census);

/* Closes NVML, and frees all. */
void census_end(struct census *census);

#endif
