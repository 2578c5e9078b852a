/* Reads a record's phases, locks and log into the profile. */
#include "report/merge/sharing/sharing.h"

#include "report/merge/memory/memory.h"
#include "report/merge/sharing/locks.h"
#include "report/merge/sharing/ops.h"

static const char *const verdict_reasons[SIGHTING_VERDICT_COUNT] = {
    [SIGHTING_NOT_LISTED] = "it is not in /proc/locks, so in another container or on another host",
    [SIGHTING_NO_ACCESS] = "the process that took the lock has gone, and other users' descriptors "
                           "cannot be read",
    [SIGHTING_NO_DESCRIPTOR] = "the process that took the lock has gone, and none that can be seen "
                               "has its descriptor",
    [SIGHTING_NO_LIST] = "/proc/locks cannot be read",
};

static void add_unknown_wait(struct sharing_merge *merge, const struct profile_lock *lock,
                             const char *reason, int64_t total_ns)
{
    struct profile_wait wait = {lock->lock, lock->path, merge->process->id,       PROFILE_NULL,
                                reason,     total_ns,   .resource = RESOURCE_LOCK};
    shape_add(merge->profile->pool, &merge->profile->sharing.waits, &wait_shape, &wait);
}

void sharing_count_phase(struct sharing_merge *merge, enum sharing_phase which, int64_t ns,
                         bool inferred)
{
    struct profile_phase *phase = &merge->profile->sharing.phases.of[which];
    duration_add(merge->profile->pool, &phase->duration, ns);
    phase->inferred = profile_sum(phase->inferred, inferred);
}

static bool is_memory_wait(const struct record_span *span)
{
    return span->kind == SPAN_ROOM || span->kind == SPAN_VRAM;
}

static struct profile_lock_span *add_memory_wait(struct sharing_merge *merge,
                                                 const struct record_span *span)
{
    struct profile *profile = merge->profile;
    const struct profile_lock *lock = span->want.path ? sharing_lock(merge, span->want.path) : NULL;
    struct profile_lock_span *added = shape_new(profile->pool, &lock_span_shape);
    added->kind = SPAN_KIND_WAIT;
    added->resource = span->kind == SPAN_ROOM ? RESOURCE_ROOM : RESOURCE_VRAM;
    added->lock = lock ? lock->lock : NULL;
    added->path = lock ? lock->path : NULL;
    added->process = merge->process->id;
    added->tid = span->tid;
    added->start_epoch_ns = record_epoch_ns(merge->record, span->start_ns);
    added->start_ns = profile_number(span->start_ns);
    added->duration_ns = sharing_ns_between(span->start_ns, span->end_ns);
    added->poll_ns = span->poll_ns ? profile_number(span->poll_ns) : added->duration_ns;
    added->reason = REASON_NOT_ASKED;
    added->is_undivided = true;
    for (size_t i = 0; i < WANT_MAX_GPUS; i++)
        if (span->want.gpus[i])
            shape_add(profile->pool, &added->asked, &gpu_key_shape,
                      &(struct profile_gpu_key){span->want.gpus[i]});
    list_append(profile->pool, &profile->sharing.timeline, added);
    list_append(merge->record->pool, &merge->memory.waits, added);
    sharing_charge(profile, added, added->duration_ns);
    return added;
}

struct profile_lock_span *sharing_add_span(struct sharing_merge *merge,
                                           const struct record_span *span)
{
    if (is_memory_wait(span))
        return add_memory_wait(merge, span);
    const struct record_claim *claim = &span->claim;
    const struct profile_lock *lock = sharing_lock(merge, claim->path);
    struct profile_lock_span *added = pool_alloc(merge->profile->pool, sizeof *added);
    *added = (struct profile_lock_span){
        .kind = span->kind == SPAN_HOLD ? SPAN_KIND_HOLD : SPAN_KIND_WAIT,
        .resource = RESOURCE_LOCK,
        .lock = lock->lock,
        .path = lock->path,
        .process = merge->process->id,
        .tid = span->tid,
        .holder = PROFILE_NULL,
        .start_epoch_ns = record_epoch_ns(merge->record, span->start_ns),
        .duration_ns = sharing_ns_between(span->start_ns, span->end_ns),
        .start_ns = profile_number(span->start_ns),
        .poll_ns = span->kind == SPAN_POLLED ? profile_number(span->poll_ns) : PROFILE_NULL,
        .device = sharing_identifier(claim->device),
        .inode = sharing_identifier(claim->inode),
        .first_byte = profile_number(claim->first_byte),
        .last_byte = claim->last_byte >= INT64_MAX ? PROFILE_NULL : (int64_t)claim->last_byte,
        .whole_file = claim->family == CLAIM_FLOCK,
        .shared = claim->shared,
        .is_new_claim = span->kind != SPAN_HOLD && !claim->converts,
        .reason = span->kind == SPAN_HOLD ? NULL : REASON_NOT_SEEN,
    };
    list_append(merge->profile->pool, &merge->profile->sharing.timeline, added);
    if (span->kind != SPAN_HOLD)
        add_unknown_wait(merge, lock, added->reason, added->duration_ns);
    return added;
}

/* Returns how many spans the log still has. `logged_ns` gets their total wait time, by lock. */
static uint64_t merge_log(struct sharing_merge *merge, struct index *logged_ns)
{
    const struct record *record = merge->record;
    struct list pages =
        record_entries(record, RECORD_SHARING_LOG, sizeof(struct record_sharing_log));
    uint64_t count = 0;
    for (size_t i = 0; i < pages.count * SHARING_LOG_PAGE_SPANS; i++) {
        const struct record_sharing_log *page = pages.items[i / SHARING_LOG_PAGE_SPANS];
        const struct record_span *slot = &page->spans[i % SHARING_LOG_PAGE_SPANS];
        /* Acquire: pairs with the shim's store, when the record is a running process's. */
        if (__atomic_load_n(&slot->kind, __ATOMIC_ACQUIRE) == SPAN_NONE)
            continue;
        struct record_span span = *slot;
        count++;
        if (span.kind == SPAN_ABANDONED_LOCK || span.kind == SPAN_ABANDONED_ROOM) {
            sharing_add_unfinished(merge, &span,
                                   span.kind == SPAN_ABANDONED_LOCK ? "lock" : "room");
        } else if (span.kind == SPAN_HOLD) {
            struct profile_lock_span *hold = sharing_add_span(merge, &span);
            if (span.tries)
                list_append(record->pool, &merge->memory.writes, hold);
        } else if (is_memory_wait(&span)) {
            sharing_add_span(merge, &span);
        } else if (span.kind == SPAN_BLOCKED || span.kind == SPAN_POLLED) {
            int64_t *sum = index_find(logged_ns, span.claim.path, NULL, NULL);
            if (!sum) {
                sum = pool_alloc(record->pool, sizeof *sum);
                index_add(record->pool, logged_ns, span.claim.path, sum);
            }
            *sum = profile_sum(*sum, sharing_add_span(merge, &span)->duration_ns);
        }
    }
    return count;
}

/* Adds the waiting that the log no longer has. */
static void merge_lost_waits(struct sharing_merge *merge, const struct index *logged_ns)
{
    struct list locks = record_entries(merge->record, RECORD_LOCK, sizeof(struct record_lock));
    for (size_t i = 0; i < locks.count; i++) {
        const struct record_lock *entry = locks.items[i];
        const int64_t *logged = index_find(logged_ns, entry->path, NULL, NULL);
        int64_t lost_ns = sharing_ns_between(logged ? (uint64_t)*logged : 0, entry->wait_ns);
        merge->lost_waits_ns = profile_sum(merge->lost_waits_ns, lost_ns);
        if (lost_ns)
            add_unknown_wait(merge, sharing_lock(merge, entry->path), REASON_LOG_WRAPPED, lost_ns);
    }
}

/* Of the waits for memory, those that have ended are in the record's totals. */
static void merge_lost_memory_waits(struct sharing_merge *merge, const char *resource,
                                    uint64_t total_ns)
{
    struct profile_lock_span lost = {.process = merge->process->id,
                                     .holder = PROFILE_NULL,
                                     .resource = resource,
                                     .reason = REASON_LOG_WRAPPED};
    int64_t logged_ns = 0;
    for (size_t i = 0; i < merge->memory.waits.count; i++) {
        const struct profile_lock_span *span = merge->memory.waits.items[i];
        if (strcmp(span->resource, resource) == 0)
            logged_ns = profile_sum(logged_ns, span->duration_ns);
    }
    int64_t lost_ns = sharing_ns_between((uint64_t)logged_ns, total_ns);
    merge->lost_waits_ns = profile_sum(merge->lost_waits_ns, lost_ns);
    sharing_charge(merge->profile, &lost, lost_ns);
}

static void merge_sightings(struct sharing_merge *merge)
{
    struct pool *pool = merge->profile->pool;
    const struct record_sightings *ring =
        record_first(merge->record, RECORD_SIGHTINGS, sizeof *ring);
    for (size_t i = 0; ring && i < SIGHTINGS_KEPT && i < ring->written; i++) {
        struct record_sighting seen = ring->sightings[i];
        if (seen.verdict == SIGHTING_NONE || seen.verdict >= SIGHTING_VERDICT_COUNT)
            continue;
        struct profile_sighting *sighting = pool_alloc(pool, sizeof *sighting);
        *sighting = (struct profile_sighting){
            .waiter = merge->process->id,
            .pid = seen.verdict == SIGHTING_FOUND ? seen.pid : PROFILE_NULL,
            .uid = seen.uid < 0 ? PROFILE_NULL : seen.uid,
            .reason = verdict_reasons[seen.verdict],
            .device = sharing_identifier(seen.device),
            .inode = sharing_identifier(seen.inode),
            .first_ns = profile_number(seen.first_ns),
            .last_ns = profile_number(seen.last_ns < seen.first_ns ? seen.first_ns : seen.last_ns),
        };
        sighting->command = noted_command(pool, seen.command, sizeof seen.command);
        list_append(pool, &merge->profile->sharing.sightings, sighting);
    }
}

struct added_spans merge_sharing(struct profile *profile, const struct record *record,
                                 int64_t process)
{
    const struct profile_sharing *sharing = &profile->sharing;
    struct added_spans added = {.memory = sharing->memory_spans.count,
                                .timeline = sharing->timeline.count,
                                .unfinished = sharing->unfinished.count};
    struct sharing_merge merge = {profile, record, .process = profile_process(profile, process)};
    struct index logged_ns = {0};
    uint64_t logged = merge_log(&merge, &logged_ns);
    const struct record_sharing_totals *totals =
        record_first(record, RECORD_SHARING_TOTALS, sizeof *totals);
    bool has_wrapped = totals && totals->spans > SHARING_LOG_PAGES * SHARING_LOG_PAGE_SPANS;
    if (totals)
        sharing_merge_totals(&merge, totals);
    if (has_wrapped && totals->spans > logged)
        add_to(&profile->sharing.lost_spans, totals->spans - logged);

    if (has_wrapped) {
        merge_lost_waits(&merge, &logged_ns);
        merge_lost_memory_waits(&merge, RESOURCE_ROOM, totals->room_wait_ns);
        merge_lost_memory_waits(&merge, RESOURCE_VRAM, totals->vram_wait_ns);
    }
    merge_sightings(&merge);
    sharing_merge_locks(&merge);
    added.open_waits = sharing->timeline.count;
    sharing_merge_open_waits(&merge);
    merge.memory.has_lost_writes = has_wrapped;
    merge_memory(profile, record, merge.process, &merge.memory);
    added.lost_waits_ns = merge.lost_waits_ns;
    return added;
}
