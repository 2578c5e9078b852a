#include "report/profile/sharing.h"

#include <string.h>

#include "report/profile/profile.h"

const char *const sharing_phase_names[PHASE_COUNT] = {
    "lock_acq", "ledger_rd", "vram_qry", "ledger_wr", "lock_rel", "wait_poll",
};

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field phase_fields[] = {
    {MEMBER(profile_phase, duration), FIELD_INLINE, .shape = &duration_shape, .doc = "Its times."},
    {MEMBER(profile_phase, inferred), FIELD_COUNT,
     .doc = "Counts whose call was not seen, such as a lock taken by a raw system call."},
    {0},
};

static const struct shape phase_shape = {"phase", sizeof(struct profile_phase), phase_fields, NULL};

#define PHASE(key, phase) key, offsetof(struct profile_phases, of[phase]), FIELD_OBJECT

static const struct field phases_fields[] = {
    {PHASE("lock_acq", PHASE_LOCK_ACQ), .shape = &phase_shape,
     .doc = "Attempts on a GPU lock, won or not."},
    {PHASE("ledger_rd", PHASE_LEDGER_RD), .shape = &phase_shape,
     .doc = "Readings of the ledger under a lock."},
    {PHASE("vram_qry", PHASE_VRAM_QRY), .shape = &phase_shape,
     .doc = "Queries for free VRAM, and runs of nvidia-smi."},
    {PHASE("ledger_wr", PHASE_LEDGER_WR), .shape = &phase_shape,
     .doc = "Writings of the ledger under a lock."},
    {PHASE("lock_rel", PHASE_LOCK_REL), .shape = &phase_shape,
     .doc = "Releases of a GPU lock: by unlock, by close or by the holder's end."},
    {PHASE("wait_poll", PHASE_WAIT_POLL), .shape = &phase_shape,
     .doc = "Sleeps between a failed try and the next."},
    {0},
};

static const struct shape phases_shape = {"phases", sizeof(struct profile_phases), phases_fields,
                                          NULL};

static const struct field wait_fields[] = {
    {MEMBER(profile_wait, lock), FIELD_TEXT, .nullable = true,
     .doc = "The lock file's base name; null for a wait with no lock."},
    {MEMBER(profile_wait, path), FIELD_TEXT, .merge = MERGE_KEY, .nullable = true,
     .doc = "Its path."},
    {MEMBER(profile_wait, waiter), FIELD_PROCESS, .merge = MERGE_KEY, .doc = "An id in processes."},
    {MEMBER(profile_wait, holder), FIELD_PROCESS, .merge = MERGE_KEY, .nullable = true,
     .doc = "An id in processes; null if the holder could not be seen."},
    {MEMBER(profile_wait, reason), FIELD_TEXT, .merge = MERGE_KEY, .nullable = true,
     .doc = "Why the holder could not be seen."},
    {MEMBER(profile_wait, total_ns), FIELD_NS, .doc = "How long the one waited for the other."},
    {MEMBER(profile_wait, resource), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "What it waited for: lock, room (in a ledger) or vram."},
    {MEMBER(profile_wait, device_uuid), FIELD_TEXT, .merge = MERGE_KEY, .nullable = true,
     .doc = "For room or vram, the GPU, if that is known."},
    {MEMBER(profile_wait, overslept_ns), FIELD_NS,
     .doc = "For room or vram, the part of total_ns in which the waiter slept on after enough was "
            "free."},
    {0},
};

/* A profile that names no resource has only locks. */
static const char *resource_or_lock(const char *resource)
{
    return resource && *resource ? resource : RESOURCE_LOCK;
}

static void finish_wait(void *item)
{
    struct profile_wait *wait = item;
    wait->resource = resource_or_lock(wait->resource);
}

const struct shape wait_shape = {"wait", sizeof(struct profile_wait), wait_fields, finish_wait};

static const struct field lock_span_fields[] = {
    {MEMBER(profile_lock_span, kind), FIELD_TEXT, .doc = "hold or wait."},
    {MEMBER(profile_lock_span, lock), FIELD_TEXT, .nullable = true,
     .doc = "The lock file's base name; null for a wait with no lock."},
    {MEMBER(profile_lock_span, path), FIELD_TEXT, .nullable = true, .doc = "Its path."},
    {MEMBER(profile_lock_span, process), FIELD_PROCESS, .doc = "An id in processes."},
    {MEMBER(profile_lock_span, tid), FIELD_NUMBER, .nullable = true,
     .doc = "The thread; null for a hold that was seen from outside."},
    {MEMBER(profile_lock_span, holder), FIELD_PROCESS, .nullable = true,
     .doc = "For a wait, the process that held the lock, or had the most memory."},
    {MEMBER(profile_lock_span, reason), FIELD_TEXT, .nullable = true,
     .doc = "For a wait, why the holder could not be seen."},
    {MEMBER(profile_lock_span, start_epoch_ns), FIELD_NUMBER,
     .doc = "Its start, by its host's clock."},
    {MEMBER(profile_lock_span, start_ns), FIELD_NUMBER,
     .doc = "Its start, by its host's CLOCK_MONOTONIC."},
    {MEMBER(profile_lock_span, duration_ns), FIELD_NS, .doc = "Its length."},
    {MEMBER(profile_lock_span, unfinished), FIELD_BOOL,
     .doc = "Whether it was still going on when its process was last seen."},
    {MEMBER(profile_lock_span, resource), FIELD_TEXT, .doc = "lock, room (in a ledger) or vram."},
    {MEMBER(profile_lock_span, device_uuid), FIELD_TEXT, .nullable = true,
     .doc = "For room or vram, the GPU, if that is known."},
    {MEMBER(profile_lock_span, poll_ns), FIELD_NS, .nullable = true,
     .doc = "For a wait made of tries, the longest time between two."},
    {MEMBER(profile_lock_span, device), FIELD_NUMBER, .doc = "The lock file's device number."},
    {MEMBER(profile_lock_span, inode), FIELD_NUMBER, .doc = "The lock file's inode number."},
    {MEMBER(profile_lock_span, whole_file), FIELD_BOOL,
     .doc = "Whether the lock is flock's kind, not fcntl's."},
    {MEMBER(profile_lock_span, first_byte), FIELD_NUMBER, .doc = "The start of the locked range."},
    {MEMBER(profile_lock_span, last_byte), FIELD_NUMBER, .nullable = true,
     .doc = "The end of the locked range; null if it has none."},
    {MEMBER(profile_lock_span, shared), FIELD_BOOL, .doc = "Whether it is a shared lock."},
    {MEMBER(profile_lock_span, has_no_end), FIELD_BOOL, .hidden = true},
    {MEMBER(profile_lock_span, is_new_claim), FIELD_BOOL, .hidden = true},
    {MEMBER(profile_lock_span, is_undivided), FIELD_BOOL, .hidden = true},
    {MEMBER(profile_lock_span, asked), FIELD_LIST, .shape = &gpu_key_shape, .hidden = true},
    {0},
};

static void finish_span(void *item)
{
    struct profile_lock_span *span = item;
    span->resource = resource_or_lock(span->resource);
}

const struct shape lock_span_shape = {"lock_span", sizeof(struct profile_lock_span),
                                      lock_span_fields, finish_span};

static const struct field sighting_fields[] = {
    {MEMBER(profile_sighting, waiter), FIELD_PROCESS, .hidden = true},
    {MEMBER(profile_sighting, pid), FIELD_NUMBER, .nullable = true, .hidden = true},
    {MEMBER(profile_sighting, uid), FIELD_NUMBER, .nullable = true, .hidden = true},
    {MEMBER(profile_sighting, command), FIELD_TEXTS, .hidden = true},
    {MEMBER(profile_sighting, reason), FIELD_TEXT, .nullable = true, .hidden = true},
    {MEMBER(profile_sighting, device), FIELD_NUMBER, .hidden = true},
    {MEMBER(profile_sighting, inode), FIELD_NUMBER, .hidden = true},
    {MEMBER(profile_sighting, first_ns), FIELD_NUMBER, .hidden = true},
    {MEMBER(profile_sighting, last_ns), FIELD_NUMBER, .hidden = true},
    {0},
};

const struct shape sighting_shape = {"sighting", sizeof(struct profile_sighting), sighting_fields,
                                     NULL};

static const struct field sharing_fields[] = {
    {MEMBER(profile_sharing, ops), FIELD_COUNT,
     .doc = "Lock sections with the failed tries before them, waits for VRAM, and lone queries."},
    {MEMBER(profile_sharing, unfinished_ops), FIELD_COUNT, .doc = "Ops that have not succeeded."},
    {MEMBER(profile_sharing, phases), FIELD_OBJECT, .shape = &phases_shape,
     .doc = "The six phases, which never overlap within a thread."},
    {MEMBER(profile_sharing, locks), FIELD_LIST, .shape = &lock_shape,
     .doc = "The GPU locks, the most awaited first."},
    {MEMBER(profile_sharing, other_locks), FIELD_LIST, .shape = &other_lock_shape,
     .doc = "Locks that are outside the phases. GPUPROF_LOCKS makes one a GPU lock."},
    {MEMBER(profile_sharing, waits), FIELD_LIST, .shape = &wait_shape,
     .doc = "Who waited for whom, the longest first."},
    {MEMBER(profile_sharing, unfinished), FIELD_LIST, .shape = &unfinished_op_shape,
     .doc = "The latest ops that have not succeeded, the longest first."},
    {MEMBER(profile_sharing, timeline), FIELD_LIST, .shape = &lock_span_shape,
     .doc = "The latest holds and waits, at most 10,000, by their start."},
    {MEMBER(profile_sharing, lost_spans), FIELD_COUNT,
     .doc = "Older holds and waits that the timeline lacks."},
    {MEMBER(profile_sharing, sightings), FIELD_LIST, .shape = &sighting_shape, .hidden = true},
    {MEMBER(profile_sharing, memory_spans), FIELD_LIST, .shape = &memory_span_shape,
     .doc = "Who had device memory when, so that profiles can be merged. At most 256 for a process "
            "and GPU."},
    {MEMBER(profile_sharing, memory_sightings), FIELD_LIST, .shape = &memory_sighting_shape,
     .hidden = true},
    {0},
};

const struct shape sharing_shape = {"sharing", sizeof(struct profile_sharing), sharing_fields,
                                    NULL};

bool sharing_is_idle(const struct profile_sharing *sharing)
{
    for (unsigned phase = 0; phase < PHASE_COUNT; phase++)
        if (sharing->phases.of[phase].duration.count > 0)
            return false;
    return sharing->ops <= 0;
}

bool lock_span_is_doubted(const struct profile_lock_span *span,
                          const struct profile_unfinished_op *op)
{
    return span->process == op->process && span->tid == op->tid &&
           span->start_ns == op->doubt->start_ns &&
           compare_texts(span->resource, RESOURCE_VRAM) == 0;
}

bool lock_span_is_hold(const struct profile_lock_span *span)
{
    return span->kind && strcmp(span->kind, SPAN_KIND_HOLD) == 0;
}

enum wait_evidence wait_evidence(const struct profile *profile, const struct profile_wait *wait)
{
    static const char *const empty_reasons[] = {REASON_NOT_SEEN, REASON_LOG_WRAPPED, REASON_SHED,
                                                REASON_MEMORY_BLURRED, REASON_NO_MEMORY};
    const struct profile_process *holder = profile_process(profile, wait->holder);
    if (holder)
        return holder->profiled ? EVIDENCE_OWN : EVIDENCE_STRANGER;
    for (size_t i = 0; i < sizeof empty_reasons / sizeof *empty_reasons; i++)
        if (!wait->reason || strcmp(wait->reason, empty_reasons[i]) == 0)
            return EVIDENCE_NONE;
    return EVIDENCE_HIDDEN;
}

struct profile_wait *sharing_charge(struct profile *profile, const struct profile_lock_span *span,
                                    int64_t ns)
{
    struct profile_wait wait = {
        span->lock,   span->path, span->process,  span->holder,
        span->reason, ns,         span->resource, .device_uuid = span->device_uuid};
    return shape_add(profile->pool, &profile->sharing.waits, &wait_shape, &wait);
}
