/* The profile's evidence on memory, by host and GPU. Internal to finish_memory. */
#ifndef REPORT_MERGE_MEMORY_SCENE_H
#define REPORT_MERGE_MEMORY_SCENE_H

#include "report/merge/memory/memory.h"
#include "report/merge/memory/span_index.h"

struct gpu {
    const char *uuid;
    int64_t total_bytes;        /* 0 if unknown */
    struct span_index held;     /* also those that are listed or blurred */
    struct span_index contexts; /* the lives of the processes that used it */
    struct list samples;        /* of struct gauge_sample, by time */
    struct list waits;          /* of struct memory_wait */
    bool is_wanted;             /* somebody waited for it, or ran out of it */
};

/* A reading of all the memory that is in use on a GPU. */
struct gauge_sample {
    int64_t first_ns;
    int64_t last_ns;
    int64_t used_bytes;
    int64_t unexplained_bytes; /* null until it is worked out */
    int64_t census_ns;         /* how far the censuses up to this sample reach */
    bool is_unlisted; /* it has only the bytes that a census left out, until gauge_prepare */
};

struct ledger {
    const char *path;
    struct span_index reservations;
    struct list gpus; /* that its users have used */
    int64_t known_bytes;
    int64_t known_count; /* of reservations whose size is known */
};

struct host {
    const struct profile_process *first;
    struct list gpus;
    struct index gpus_by_key;
    struct index ledgers;
    struct index rows_by_pid; /* of struct list */
    bool has_other_gpus;      /* than those in `gpus` */
};

/* What is known of a process. */
struct process_facts {
    struct host *host;
    struct list used;     /* GPUs on which it or its descendants had a context */
    struct list queried;  /* GPUs that they asked about */
    struct list censuses; /* of struct profile_memory_span; those with bytes are of lost notes */
};

struct memory_wait {
    struct profile_lock_span span;
    struct list gpus;
    bool is_unmet; /* it gave up, or goes on in another span */
};

struct scene {
    struct profile *profile;
    struct pool *pool;
    struct pool *scratch; /* lasts for one wait or reading */
    struct list hosts;
    struct index hosts_by_clock;
    struct index facts; /* of struct process_facts, by process */
    struct list waits;  /* of struct memory_wait */
    bool is_blurred;
};

void scene_build(struct scene *scene);

/* Call it between two waits or readings. */
void scene_tidy(struct scene *scene);

/* These give NULL for an unknown process, and for no UUID or path. */
struct process_facts *scene_facts(struct scene *scene, int64_t process);
struct gpu *scene_gpu(struct scene *scene, int64_t process, const char *uuid);
struct ledger *scene_ledger(struct scene *scene, int64_t process, const char *path);

/* Whether the two are one process, perhaps on either side of an exec. */
bool scene_is_self(const struct scene *scene, int64_t a, int64_t b);

/* The nearest ancestor that has a row, or NULL. */
const struct profile_process *scene_parent(struct scene *scene,
                                           const struct profile_process *child);

enum { MAX_ANCESTORS = 6 };

bool gpus_include(const struct list *gpus, const struct gpu *gpu);
void gpus_add(struct pool *pool, struct list *gpus, struct gpu *gpu);

/* wanted.c: takes the waits that are to be divided off the timeline, and finds their GPUs. */
void scene_take_waits(struct scene *scene);

/* strangers.c: gives those that NVML listed on a wanted GPU their rows, spans and histories. */
void scene_add_strangers(struct scene *scene);

/* gauge.c: what the readings of memory in use add to the spans. */
void gauge_prepare(struct scene *scene, struct gpu *gpu);
/* The index of the first sample that began after `ns`. */
size_t gauge_first_after(const struct gpu *gpu, int64_t ns);
int64_t gauge_unexplained_bytes(struct scene *scene, struct gpu *gpu, size_t sample);
/* Of `used_bytes` at an instant, those that no span explains; 0 if contexts may. */
int64_t gauge_rest_bytes(struct scene *scene, struct gpu *gpu, int64_t ns, int64_t used_bytes);
/* The census that was taken for the process at that time, or NULL. */
const struct profile_memory_span *gauge_census(struct scene *scene, int64_t process, int64_t ns);
/* Why the holders of such bytes are not known. `census` and `gpu` may be NULL. */
const char *gauge_reason(const struct profile_memory_span *census, const struct gpu *gpu,
                         int64_t start_ns, int64_t end_ns);

void scene_divide_waits(struct scene *scene);
void scene_name_holders(struct scene *scene);

#endif
