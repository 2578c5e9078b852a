/* The profile's account of sharing the GPU: the six phases, the locks, and who waited for whom. */
#ifndef REPORT_PROFILE_SHARING_H
#define REPORT_PROFILE_SHARING_H

#include "record/sharing.h"
#include "report/profile/locks.h"
#include "report/profile/memory_spans.h"
#include "report/profile/ops.h"

struct profile;

struct profile_phase {
    struct profile_duration duration; /* inlined in JSON */
    int64_t inferred;                 /* counts whose call was not seen */
};

struct profile_phases {
    struct profile_phase of[PHASE_COUNT]; /* by enum sharing_phase */
};

/* The reasons that rest on no sighting of a holder. */
#define REASON_NOT_SEEN "it was not profiled, and gpuprof run did not see it"
#define REASON_LOG_WRAPPED "these waits are older than the log"
#define REASON_SHED "these waits are older than the folded file's timeline"

#define RESOURCE_LOCK "lock"
#define RESOURCE_ROOM "room" /* in a ledger */
#define RESOURCE_VRAM "vram"

struct profile_wait {
    const char *lock; /* NULL for a wait for VRAM with no lock */
    const char *path;
    int64_t waiter;
    int64_t holder;     /* null if unknown */
    const char *reason; /* why it is unknown, as a phrase; else NULL */
    int64_t total_ns;
    const char *resource;
    const char *device_uuid; /* of the GPU whose memory it wanted; NULL for a lock, or if unknown */
    int64_t overslept_ns;    /* for room or VRAM: the part after the holder had let go */
};

/* What a row of `waits` rests on. */
enum wait_evidence {
    EVIDENCE_NONE,     /* nothing shows that another process was in the way */
    EVIDENCE_HIDDEN,   /* something does, but not which */
    EVIDENCE_STRANGER, /* /proc, NVML or another run's record names one outside this profile */
    EVIDENCE_OWN,      /* the holder is one of this profile's own processes */
};

enum wait_evidence wait_evidence(const struct profile *profile, const struct profile_wait *wait);

#define SPAN_KIND_HOLD "hold"
#define SPAN_KIND_WAIT "wait"

/* A stretch of the timeline. A wait is cut into one span for each holder. */
struct profile_lock_span {
    const char *kind;
    const char *lock;
    const char *path;
    int64_t process;
    int64_t tid;
    int64_t holder; /* of a wait; null if unknown, and for a hold */
    int64_t start_epoch_ns;
    int64_t duration_ns;
    bool unfinished;         /* still going on when its process was last seen */
    const char *resource;    /* as in profile_wait */
    const char *device_uuid; /* as in profile_wait */

    /* What matching waits against holds needs. */
    int64_t start_ns;
    int64_t poll_ns;
    int64_t device;
    int64_t inode;
    int64_t first_byte;
    int64_t last_byte;
    bool whole_file; /* taken by flock, not by fcntl */
    bool shared;
    bool has_no_end;   /* hidden: a hold whose process died at a time that nobody saw */
    bool is_new_claim; /* hidden: not a lock conversion, so its own thread's hold can block it */
    const char *reason;
    bool is_undivided; /* hidden: a wait for memory as its record has it */
    struct list
        asked; /* hidden: of struct profile_gpu_key, the GPUs that such a wait asked about */
};

/* A holder that `gpuprof run` looked for in /proc. finish_sharing consumes these. */
struct profile_sighting {
    int64_t waiter;
    int64_t pid; /* null if unknown */
    int64_t uid;
    struct list command; /* of const char * */
    const char *reason;
    int64_t device;
    int64_t inode;
    int64_t first_ns;
    int64_t last_ns;
};

enum { SHARING_TIMELINE_SPANS = 10000 };

struct profile_sharing {
    int64_t ops;
    int64_t unfinished_ops; /* among `ops` */
    struct profile_phases phases;
    struct list locks;            /* of struct profile_lock, the most awaited first */
    struct list other_locks;      /* of struct profile_other_lock, the slowest first */
    struct list waits;            /* of struct profile_wait, the longest first */
    struct list unfinished;       /* of struct profile_unfinished_op, the longest first */
    struct list timeline;         /* of struct profile_lock_span, by start; the latest ones */
    int64_t lost_spans;           /* older ones that the timeline lacks */
    struct list sightings;        /* hidden; of struct profile_sighting */
    struct list memory_spans;     /* of struct profile_memory_span */
    struct list memory_sightings; /* hidden; of struct profile_memory_sighting */
};

extern const char *const sharing_phase_names[PHASE_COUNT];

extern const struct shape sharing_shape;
extern const struct shape wait_shape;
extern const struct shape lock_span_shape;
extern const struct shape sighting_shape;

/* Whether there is no op and no phase. Other locks do not count. */
bool sharing_is_idle(const struct profile_sharing *sharing);

bool lock_span_is_hold(const struct profile_lock_span *span);

/* Whether the span is the polling that `op`, which has a doubt, stands for. */
bool lock_span_is_doubted(const struct profile_lock_span *span,
                          const struct profile_unfinished_op *op);

/* Adds `ns`, which may be negative, to the span's row in `waits`, and returns the row. */
struct profile_wait *sharing_charge(struct profile *profile, const struct profile_lock_span *span,
                                    int64_t ns);

#endif
