/* Who had which GPU's memory when: the evidence by which waits for memory are divided. */
#ifndef REPORT_PROFILE_MEMORY_SPANS_H
#define REPORT_PROFILE_MEMORY_SPANS_H

#include "report/profile/shape.h"

/* Why it is not known who had some memory. */
#define REASON_NO_RECORD "no record here shows who had the memory, and "
#define REASON_NOT_ASKED REASON_NO_RECORD "no gpuprof run asked NVML"
#define REASON_NO_NVML REASON_NO_RECORD "NVML could not be loaded"
#define REASON_NVML_REFUSED REASON_NO_RECORD "NVML would not say"
#define REASON_NVML_SILENT REASON_NO_RECORD "NVML did not answer in time"
#define REASON_FOREIGN_PIDS "NVML's pids are of processes outside this container"
#define REASON_NOT_LISTED "memory was in use that NVML showed with no other process"
#define REASON_NO_MEMORY "no other process was seen to have memory on the GPU"
#define REASON_NO_RESERVATION                                                                      \
    "no other process was seen to have memory, and no record here shows a reservation"
#define REASON_NO_GPU "nothing shows which GPU it wanted"
#define REASON_MEMORY_BLURRED "the changes of memory then are older than the log"
#define REASON_MANY_HOLDERS "only the largest holders are listed"

#define MEMORY_HELD "held"         /* by the process's record */
#define MEMORY_LISTED "listed"     /* by NVML */
#define MEMORY_BLURRED "blurred"   /* it had some for a part of the time, and no more is known */
#define MEMORY_RESERVED "reserved" /* in the ledger under the lock `path` */
#define MEMORY_IN_USE "in_use"     /* by everybody, as was read for the process */
#define MEMORY_UNLISTED "unlisted" /* in use, by none of the processes that NVML listed */
#define MEMORY_CENSUS "census"     /* NVML was asked for it; `reason` is for what that left out */

struct profile_memory_span {
    const char *kind;
    int64_t process;
    const char *device_uuid;
    int64_t start_ns;
    int64_t duration_ns;
    int64_t bytes;   /* null for a reservation of unknown size */
    bool has_no_end; /* its process died later, at a time that nobody saw */
    const char *path;
    const char *reason;
};

/* A process outside the job that NVML listed. finish_memory consumes these. */
struct profile_memory_sighting {
    struct profile_memory_span span; /* its process is the one for which NVML was asked */
    int64_t pid;
    int64_t pid_namespace;
    int64_t start_jiffies;
    int64_t uid;
    struct list command; /* of const char * */
};

struct profile_gpu_key {
    int64_t key; /* gpu_key */
};

extern const struct shape memory_span_shape;
extern const struct shape memory_sighting_shape;
extern const struct shape gpu_key_shape;

/* The key by which a script that runs `nvidia-smi -i NUMBER` asks about a GPU. */
uint32_t gpu_number_key(uint32_t number);

bool memory_span_is(const struct profile_memory_span *span, const char *kind);

/* Whether it says what its own process had or had reserved, by that process's record. */
static inline bool memory_span_is_own(const struct profile_memory_span *span)
{
    return memory_span_is(span, MEMORY_HELD) || memory_span_is(span, MEMORY_BLURRED) ||
           memory_span_is(span, MEMORY_RESERVED);
}

static inline bool memory_span_is_reading(const struct profile_memory_span *span)
{
    return memory_span_is(span, MEMORY_IN_USE) || memory_span_is(span, MEMORY_UNLISTED);
}

static inline int64_t memory_span_end_ns(const struct profile_memory_span *span)
{
    return profile_sum(span->start_ns, span->duration_ns);
}

#endif
