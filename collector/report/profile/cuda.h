/*
 * The profile's account of what was asked of the GPU. Counts and times cover the window alone;
 * live and peak bytes also know of memory that was reserved before it. A failed call counts
 * under `errors` and nowhere else.
 */
#ifndef REPORT_PROFILE_CUDA_H
#define REPORT_PROFILE_CUDA_H

#include "record/cuda.h"
#include "report/profile/activity.h"
#include "report/profile/duration.h"

/* Why `untimeable_launches` have no device time, for every view that says so. */
#define UNTIMEABLE_BECAUSE                                                                         \
    "CUDA_DEVICE_MAX_CONNECTIONS is below 8, where timing events can stall other streams"

/* A row of `missed`, which the gate looks for. */
#define UNFINISHED_LAUNCHES                                                                        \
    "launches that were not seen to finish: in device time, but not in busy time"

struct profile_totals {
    int64_t launches;
    int64_t captured_launches;
    int64_t replayed_launches;
    int64_t graph_launches;
    int64_t syncs;
    int64_t implicit_syncs;
    int64_t copies;
    int64_t copy_bytes;
    int64_t pageable_copies;
    int64_t memsets;
    int64_t allocs;
    int64_t frees;
    int64_t alloc_bytes;
    int64_t peak_bytes;
    int64_t largest_peak_bytes; /* of one process */
    int64_t live_bytes;
    int64_t errors;
    int64_t launch_ns;       /* host time of kernel and graph launches */
    int64_t device_ns;       /* kernels and graphs; null where none was timed */
    int64_t device_error_ns; /* null where no error is known */
    int64_t graph_device_ns; /* the part of device_ns that lies inside graphs */
    int64_t unattributed_ns; /* the part of device_ns that no kernel or graph has */
    int64_t transfer_ns;     /* device time of copies and memsets: not in device_ns */
    int64_t transfer_error_ns;
    int64_t untimeable_launches; /* of kernels and graphs: see UNTIMEABLE_BECAUSE */
    bool peak_is_sum;            /* peak_bytes adds the peaks of processes that ran side by side */
};

/* An estimate, unless `samples` equals the launches. */
struct profile_device_time {
    int64_t total_ns; /* null with no samples */
    int64_t error_ns; /* half of a 95% interval; null with no samples */
    int64_t samples;
    int64_t covered_launches;   /* those that total_ns stands for; may be fewer than all */
    const char *method;         /* "sample", "all" or "off" */
    bool includes_loading;      /* a first launch was timed together with its kernel's loading */
    int64_t uncovered_launches; /* the others, with a kernel's runs inside graphs; derived */
};

#define UNNAMED_KERNEL "(unnamed kernel)"

struct profile_kernel {
    const char *name;
    const char *demangled; /* never NULL: the name itself where it cannot be demangled */
    const char *label;     /* short and unique; never NULL once the profile is finished or loaded */
    const char *lone_label; /* without what only tells it from the profile's other kernels */
    int64_t launches;
    int64_t captured_launches;
    int64_t replayed_launches;
    int64_t first_host_ns; /* the host time of its first launch in each process, summed */
    struct profile_duration host;
    struct profile_device_time device; /* of direct launches only */
};

/* The row for all the graphs that came too late to get their own. */
enum { MIXED_GRAPH_ID = -1 };

enum { GRAPH_NAMED_KERNELS = 8 };

struct profile_graph_kernel {
    const char *name;
    int64_t nodes;
    const char *label;
};

/* Executable graphs with the same nodes are one graph, in whichever process. */
struct profile_graph {
    int64_t id;           /* from 0; unique once the profile is finished */
    int64_t kernel_nodes; /* null for MIXED_GRAPH_ID */
    int64_t instantiations;
    int64_t launches;
    struct profile_duration host;
    struct profile_device_time *device; /* NULL with no samples */
    /* Hashes of its kernels and of its sizes, with a "-" between. NULL for MIXED_GRAPH_ID. */
    const char *signature;
    struct list kernels; /* of struct profile_graph_kernel: those with the most nodes */
    const char *layout;  /* a hash of its nodes' kinds and sizes, without their names; or NULL */
};

struct profile_copy_share {
    int64_t count;
    int64_t bytes;
    int64_t host_ns;
};

/* The copies in one direction. Replays by graphs add to `count` and `bytes`, but not to `host`. */
struct profile_copy {
    int64_t count;
    int64_t bytes;
    struct profile_duration host;
    struct profile_copy_share pageable;
    struct profile_copy_share pinned; /* or registered, or managed; none for d2d and peer */
    struct profile_copy_share small;  /* up to CUDA_SMALL_COPY_BYTES, and not replayed */
};

struct profile_memsets {
    int64_t count;
    int64_t bytes;
    struct profile_duration host;
};

struct profile_syncs {
    struct profile_duration host; /* context, stream and event synchronize calls */
    /* The syncs that followed exactly one launch since their thread's previous sync. */
    int64_t after_one_launch;
    int64_t after_one_launch_ns;
    struct profile_duration implicit; /* blocking copies and frees */
    struct profile_duration spins;    /* runs of two or more stream or event queries */
};

/* Host time of the calls that reserve and give back device memory, and that load code. */
struct profile_upkeep {
    struct profile_duration allocs;
    struct profile_duration frees;
    struct profile_duration loads;
};

/* Page-locked host memory, allocated or registered. */
struct profile_pinned {
    int64_t allocs;
    int64_t frees;
    int64_t alloc_bytes;
    int64_t peak_bytes;
    int64_t largest_peak_bytes; /* of one process */
    int64_t live_bytes;
    int64_t host_ns;
    bool peak_is_sum;
    int64_t threads; /* the most that were seen at once in a process that pinned */
};

/* A driver function other than a launch. Its _ptds and _ptsz variants count under its name. */
struct profile_call {
    const char *name;
    struct profile_duration host;
};

struct profile_error {
    const char *call;
    int64_t code;
    const char *name; /* "CUDA_ERROR_OUT_OF_MEMORY"; NULL if the driver did not say */
    int64_t count;
    int64_t host_ns;
};

/* One process's use of a device. */
struct profile_device_user {
    int64_t process;
    int64_t ordinal; /* as that process numbers its devices */
    int64_t peak_bytes;
    int64_t live_bytes;
    int64_t summed; /* as in its process's row */
};

/* A step in the sum of the peaks of those workers that have no row of their own. */
struct profile_summed_step {
    int64_t process; /* a summed row, whose clock the instant is on */
    int64_t instant_ns;
    int64_t change_bytes;
};

struct profile_device {
    const char *name; /* NULL where the driver did not say; so is `uuid` */
    const char *uuid;
    int64_t number;  /* on its host */
    int64_t ordinal; /* in the first process that used it; null if only NVML saw it */
    int64_t driver;  /* 12040 for CUDA 12.4 */
    int64_t total_bytes;
    int64_t peak_bytes;
    int64_t live_bytes;
    int64_t vram_queries;
    int64_t out_of_memory_errors;
    bool peak_is_sum;
    struct list users; /* of struct profile_device_user */

    struct list summed_steps; /* of struct profile_summed_step */
};

struct profile_memory_holder {
    int64_t process;
    int64_t bytes;
};

/*
 * How a device's memory was divided at a VRAM query or an out-of-memory error. Kept for each
 * process and device: the latest few of both, the query with the least free, and the first error.
 */
struct profile_vram_reading {
    int64_t process;
    int64_t device; /* the ordinal in that process */
    const char *device_uuid;
    const char *call;
    bool out_of_memory;
    bool tightest; /* of its process's queries of this device, the one with the least free */
    int64_t epoch_ns;
    int64_t requested_bytes; /* null for a query */
    int64_t own_bytes;       /* what this process had reserved through the calls that are seen */
    int64_t other_bytes;     /* the rest in use: other processes, and this one's context and code */
    int64_t free_bytes;
    int64_t total_bytes;
    struct list holders; /* of struct profile_memory_holder: the other processes, largest first */
    const char *reason;  /* why `holders` may lack some, as a phrase; else NULL */
};

struct profile_cuda {
    struct profile_totals totals;
    struct profile_activity *activity; /* summed over processes; NULL where none was measured */
    struct list kernels; /* of struct profile_kernel: by device time, then by host time */
    struct list graphs;  /* of struct profile_graph */
    struct profile_copy copies[COPY_DIRECTIONS];
    struct profile_memsets memsets;
    struct profile_syncs syncs;
    struct profile_upkeep upkeep;
    struct profile_pinned pinned;
    struct list calls;         /* of struct profile_call, by host time */
    struct list errors;        /* of struct profile_error, the most frequent first */
    struct list devices;       /* of struct profile_device */
    struct list vram_readings; /* of struct profile_vram_reading, by time */
    struct list summed_steps;  /* of struct profile_summed_step, over all devices */
};

/* "h2d", "d2h", "d2d", "h2h" and "peer". */
extern const char *const copy_direction_names[COPY_DIRECTIONS];

extern const struct shape cuda_shape;
extern const struct shape totals_shape;
extern const struct shape device_time_shape;
extern const struct shape kernel_shape;
extern const struct shape graph_shape;
extern const struct shape copies_shape;
extern const struct shape memsets_shape;
extern const struct shape syncs_shape;
extern const struct shape upkeep_shape;
extern const struct shape pinned_shape;
extern const struct shape call_shape;
extern const struct shape error_shape;
extern const struct shape device_user_shape;
extern const struct shape summed_step_shape;
extern const struct shape device_shape;
extern const struct shape memory_holder_shape;
extern const struct shape vram_reading_shape;

#endif
