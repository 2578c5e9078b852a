#include "command/usage/party.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "command/load/gather.h"
#include "command/machine/host.h"
#include "command/os/printf.h"
#include "report/labels/helpers.h"

/* A step in which the memory changed more often than this is taken as even. */
enum { MOST_CUTS = 8 };

enum { MOST_LOCKS = 64 };

/* Queued work is ignored if it is less than this, or than one in so many parts of the busy time. */
enum { SLIGHT_DOUBT_NS = 1000 * 1000, SLIGHT_DOUBT_PARTS = 100 };

/* A job that asks for room under its lock, and does less of its work there, takes no turns. */
#define SETUP_SHARE 0.1

static struct party_gpu *gpu_of(struct pool *pool, struct usage_party *party,
                                const struct profile *profile, const char *uuid)
{
    for (size_t i = 0; i < party->gpus.count; i++)
        if (compare_texts(((struct party_gpu *)party->gpus.items[i])->uuid, uuid) == 0)
            return party->gpus.items[i];
    struct party_gpu *gpu = pool_alloc(pool, sizeof *gpu);
    *gpu = (struct party_gpu){pool_text(pool, uuid), .number = PROFILE_NULL};
    for (size_t i = 0; uuid && i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        if (compare_texts(device->uuid, uuid) == 0)
            gpu->number = device->number;
    }
    bool is_slice = false;
    int64_t index = uuid && process_is_local(profile_process(profile, 0))
                        ? nvml_index_of(uuid, &is_slice)
                        : PROFILE_NULL;
    if (is_slice) {
        gpu->number = index;
        gpu->slice = pool_printf(pool, "MIG-%s", uuid + strlen("GPU-"));
    }
    list_append(pool, &party->gpus, gpu);
    return gpu;
}

static int64_t epoch_of(const struct usage_party *party, int64_t monotonic_ns)
{
    return profile_sum(party->process.start_epoch_ns, monotonic_ns - party->process.start_ns);
}

/* Stretches that are weighed by their bytes, or by -1 where those are blurred. */
static struct list levels_on(const struct usage_party *party, const struct profile *profile,
                             const char *uuid)
{
    struct list levels = {0};
    for (size_t i = 0; i < profile->sharing.memory_spans.count; i++) {
        const struct profile_memory_span *span = profile->sharing.memory_spans.items[i];
        bool is_blurred = memory_span_is(span, MEMORY_BLURRED);
        if (span->process == 0 && compare_texts(span->device_uuid, uuid) == 0 &&
            (is_blurred || memory_span_is(span, MEMORY_HELD)))
            stretches_add(profile->pool, &levels, epoch_of(party, span->start_ns),
                          epoch_of(party, memory_span_end_ns(span)),
                          is_blurred ? -1 : (double)span->bytes);
    }
    return levels;
}

static void set_memory(struct usage_piece *piece, int64_t held_ns, int64_t mean_bytes)
{
    piece->held_ns = held_ns;
    piece->byte_seconds = (double)mean_bytes * (double)held_ns / 1e9;
    piece->idle_byte_seconds =
        (double)mean_bytes * (double)higher(0, held_ns - higher(piece->busy_ns, 0)) / 1e9;
    if (piece->busy_ns == PROFILE_NULL)
        piece->idle_byte_seconds = NAN;
}

static bool is_rest(const struct usage_piece *piece)
{
    return piece->launches == 0 && piece->busy_ns <= 0 &&
           piece->held_ns == piece->end_epoch_ns - piece->start_epoch_ns;
}

static void add_piece(struct pool *pool, struct party_gpu *gpu, const struct usage_piece *piece)
{
    struct usage_piece *last = gpu->pieces.count ? gpu->pieces.items[gpu->pieces.count - 1] : NULL;
    if (last && last->end_epoch_ns == piece->start_epoch_ns && is_rest(last) && is_rest(piece) &&
        last->peak_bytes == piece->peak_bytes && last->busy_ns == piece->busy_ns) {
        last->end_epoch_ns = piece->end_epoch_ns;
        last->held_ns += piece->held_ns;
        last->byte_seconds += piece->byte_seconds;
        last->idle_byte_seconds += piece->idle_byte_seconds;
        return;
    }
    struct usage_piece *copy = pool_alloc(pool, sizeof *copy);
    *copy = *piece;
    list_append(pool, &gpu->pieces, copy);
}

/*
 * Cuts a step where its memory changed, so that two processes count as at once only if they were.
 * Its work is spread over the time that it had memory. False if the levels do not explain the step.
 */
static bool add_cut(struct pool *pool, struct party_gpu *gpu, const struct usage_piece *whole,
                    const struct list *levels)
{
    int64_t from_ns = whole->start_epoch_ns, until_ns = whole->end_epoch_ns;
    size_t first = stretches_first_after(levels, from_ns), end = first;
    struct usage_piece held = {.start_epoch_ns = 0};
    double most_bytes = 0;
    for (; end < levels->count && overlap_ns(levels->items[end], from_ns, until_ns); end++) {
        const struct usage_stretch *level = levels->items[end];
        if (level->weight < 0 || end - first == MOST_CUTS)
            return false;
        held.end_epoch_ns += overlap_ns(level, from_ns, until_ns);
        most_bytes = greater_of(most_bytes, level->weight);
    }
    if (end == first || whole->busy_ns > held.end_epoch_ns ||
        fabs((double)(held.end_epoch_ns - whole->held_ns)) > 2e6 + 0.001 * (double)whole->held_ns)
        return false;
    for (int64_t done_ns = 0; first < end; first++) {
        const struct usage_stretch *level = levels->items[first];
        int64_t ns = overlap_ns(level, from_ns, until_ns), next_ns = done_ns + ns;
        struct usage_piece piece = {
            .start_epoch_ns = higher(from_ns, level->start_epoch_ns),
            .end_epoch_ns = lower(until_ns, level->end_epoch_ns),
            .busy_ns = usage_piece_share(&held, whole->busy_ns, done_ns, next_ns),
            .outside_lock_ns = usage_piece_share(&held, whole->outside_lock_ns, done_ns, next_ns),
            .launches = usage_piece_share(&held, whole->launches, done_ns, next_ns),
            .peak_bytes = level->weight == most_bytes ? whole->peak_bytes : (int64_t)level->weight,
        };
        set_memory(&piece, ns, lower((int64_t)level->weight, piece.peak_bytes));
        add_piece(pool, gpu, &piece);
        done_ns = next_ns;
    }
    return true;
}

static void add_step(struct pool *pool, struct party_gpu *gpu,
                     const struct profile_history_step *step, const struct list *levels)
{
    struct usage_piece piece = {
        .start_epoch_ns = step->start_epoch_ns,
        .end_epoch_ns = profile_sum(step->start_epoch_ns, higher(step->duration_ns, 1)),
        .busy_ns = step->busy_ns,
        .outside_lock_ns = PROFILE_NULL,
        .launches = step->launches,
        .peak_bytes = step->peak_bytes,
    };
    if (step->busy_ns != PROFILE_NULL && step->locked_busy_ns != PROFILE_NULL)
        piece.outside_lock_ns = higher(0, step->busy_ns - step->locked_busy_ns);
    set_memory(&piece, step->held_ns, higher(step->mean_bytes, 0));
    bool is_even = step->held_ns == step->duration_ns && step->mean_bytes == step->peak_bytes;
    if (is_even || !add_cut(pool, gpu, &piece, levels))
        add_piece(pool, gpu, &piece);
}

/* When launches that may take `queued_ns`, and were not seen to end, may have run. */
static struct usage_stretch doubt_of(const struct profile_history *history, int64_t queued_ns)
{
    int64_t call_ns = history->last_call_epoch_ns, seen_ns = history->last_busy_epoch_ns;
    if (call_ns <= 0 || queued_ns <= 0)
        return (struct usage_stretch){0};
    int64_t from_ns = higher(seen_ns, call_ns - queued_ns), launch_ns = call_ns, busy_ns = 0;
    const struct profile_history_step *step = NULL;
    for (size_t i = 0; i < history->steps.count; i++) {
        step = history->steps.items[i];
        busy_ns = profile_sum(busy_ns, step->busy_ns);
        if (step->launches > 0 && step->start_epoch_ns + step->duration_ns > from_ns)
            launch_ns = lower(launch_ns, step->start_epoch_ns);
    }
    from_ns = higher(from_ns, launch_ns);
    int64_t until_ns = lower(profile_sum(higher(call_ns, seen_ns), queued_ns),
                             step ? step->start_epoch_ns + step->duration_ns : 0);
    if (until_ns - from_ns < higher(SLIGHT_DOUBT_NS, busy_ns / SLIGHT_DOUBT_PARTS))
        return (struct usage_stretch){0};
    return (struct usage_stretch){from_ns, until_ns, 0};
}

/* `busy_ns` is the part's own, and the other amounts go by time. */
static void add_part(struct pool *pool, struct party_gpu *gpu, const struct usage_piece *whole,
                     int64_t from_ns, int64_t until_ns, int64_t busy_ns)
{
    if (until_ns <= from_ns)
        return;
    struct usage_piece part = *whole;
    part.start_epoch_ns = from_ns;
    part.end_epoch_ns = until_ns;
    part.launches = usage_piece_share(whole, whole->launches, from_ns, until_ns);
    part.busy_ns = busy_ns;
    part.outside_lock_ns = lower(whole->outside_lock_ns, busy_ns);
    set_memory(&part, usage_piece_share(whole, whole->held_ns, from_ns, until_ns),
               (int64_t)(whole->byte_seconds * 1e9 / (double)higher(whole->held_ns, 1) + 0.5));
    add_piece(pool, gpu, &part);
}

/* Makes the busy time unknown within `doubt`. What was measured is kept, and comes before it. */
static void cast_doubt(struct pool *pool, struct party_gpu *gpu, struct usage_stretch doubt)
{
    struct list pieces = gpu->pieces;
    gpu->pieces = (struct list){0};
    for (size_t i = 0; i < pieces.count; i++) {
        struct usage_piece *piece = pieces.items[i];
        int64_t from_ns = higher(doubt.start_epoch_ns,
                                 profile_sum(piece->start_epoch_ns, higher(piece->busy_ns, 0)));
        int64_t until_ns = lower(doubt.end_epoch_ns, piece->end_epoch_ns);
        if (piece->busy_ns == PROFILE_NULL || from_ns >= until_ns) {
            list_append(pool, &gpu->pieces, piece);
            continue;
        }
        add_part(pool, gpu, piece, piece->start_epoch_ns, from_ns, piece->busy_ns);
        add_part(pool, gpu, piece, from_ns, until_ns, PROFILE_NULL);
        add_part(pool, gpu, piece, until_ns, piece->end_epoch_ns, 0);
    }
}

static void add_history(struct pool *pool, struct usage_party *party,
                        const struct survey_member *member, const struct profile_history *history)
{
    const struct profile *profile = member->profile;
    struct list levels = levels_on(party, profile, history->device_uuid);
    struct party_gpu *gpu = NULL;
    for (size_t i = 0; i < history->steps.count; i++) {
        const struct profile_history_step *step = history->steps.items[i];
        if (step->waited_ns > 0)
            stretches_add(pool, &party->waiting, step->start_epoch_ns,
                          profile_sum(step->start_epoch_ns, step->duration_ns),
                          (double)step->waited_ns);
        if (step->start_epoch_ns < 0 ||
            (step->held_ns <= 0 && step->launches <= 0 && step->busy_ns <= 0))
            continue;
        gpu = gpu ? gpu : gpu_of(pool, party, profile, history->device_uuid);
        add_step(pool, gpu, step, &levels);
    }
    struct usage_stretch doubt = doubt_of(history, member->queued_ns);
    if (gpu && doubt.end_epoch_ns)
        cast_doubt(pool, gpu, doubt);
}

static bool works_under_holds(const struct usage_party *party)
{
    double busy_ns = 0, inside_ns = 0;
    for (size_t i = 0; i < party->gpus.count; i++) {
        const struct list *pieces = &((const struct party_gpu *)party->gpus.items[i])->pieces;
        for (size_t at = 0; at < pieces->count; at++) {
            const struct usage_piece *piece = pieces->items[at];
            if (piece->outside_lock_ns == PROFILE_NULL)
                continue;
            busy_ns += (double)piece->busy_ns;
            inside_ns += (double)(piece->busy_ns - piece->outside_lock_ns);
        }
    }
    return inside_ns > SETUP_SHARE * busy_ns;
}

/* A query outside a hold is an op of its own. */
static bool queries_under_holds(const struct profile_sharing *sharing)
{
    int64_t lone_queries = sharing->ops;
    for (size_t i = 0; i < sharing->locks.count; i++)
        lone_queries = profile_sum(
            lone_queries, -((const struct profile_lock *)sharing->locks.items[i])->holds.count);
    return sharing->phases.of[PHASE_VRAM_QRY].duration.count > higher(lone_queries, 0);
}

static void add_lock(struct pool *pool, struct usage_party *party, const struct profile *profile,
                     const struct profile_lock *row)
{
    const struct profile_sharing *sharing = &profile->sharing;
    bool asks_for_room = row->ledger_holds > 0 || queries_under_holds(sharing);
    struct party_lock *lock = pool_alloc(pool, sizeof *lock);
    lock->path = pool_text(pool, row->path);
    lock->guards_ledger =
        row->ledger_holds > row->gpu_work_holds || (asks_for_room && !works_under_holds(party));
    int64_t logged_since_ns = party->record.last_epoch_ns;
    for (size_t i = 0; i < sharing->timeline.count; i++) {
        const struct profile_lock_span *span = sharing->timeline.items[i];
        logged_since_ns = lower(logged_since_ns, span->start_epoch_ns);
        if (span->process == 0 && lock_span_is_hold(span) && !compare_texts(span->path, row->path))
            stretches_add(pool, &lock->holds, span->start_epoch_ns,
                          span->unfinished && (span->has_no_end || !party->record.has_ended)
                              ? INT64_MAX
                              : profile_sum(span->start_epoch_ns, higher(span->duration_ns, 1)),
                          0);
    }
    /* Before its log begins, it may have held the lock at any time. */
    if (sharing->lost_spans > 0)
        stretches_add(pool, &lock->holds, party->process.start_epoch_ns, logged_since_ns, 0);
    stretches_join(pool, &lock->holds);
    list_append(pool, &party->locks, lock);
}

/* A lock that the process only kept after its taker has a hold on the timeline, and no row. */
static void add_locks(struct pool *pool, struct usage_party *party, const struct profile *profile)
{
    const struct profile_sharing *sharing = &profile->sharing;
    struct name_sums paths = {.pool = profile->pool};
    for (size_t i = 0; i < sharing->locks.count && i < MOST_LOCKS; i++) {
        const struct profile_lock *row = sharing->locks.items[i];
        name_sums_add(&paths, row->path, 1);
        add_lock(pool, party, profile, row);
    }
    for (size_t i = 0; i < sharing->timeline.count && party->locks.count < MOST_LOCKS; i++) {
        const struct profile_lock_span *span = sharing->timeline.items[i];
        if (span->process == 0 && span->tid == PROFILE_NULL && span->path &&
            name_sums_add(&paths, span->path, 1)->sum == 1)
            add_lock(pool, party, profile, &(struct profile_lock){.path = span->path});
    }
}

static struct profile_process identity_of(struct pool *pool, const struct profile_process *process,
                                          int64_t joint_id)
{
    return (struct profile_process){
        .id = joint_id,
        .pid = process->pid,
        .parent_pid = process->parent_pid,
        .host = pool_text(pool, process->host),
        .end = pool_text(pool, process->end),
        .run_id = pool_text(pool, process->run_id),
        .launcher_job = pool_text(pool, process->launcher_job),
        .boot_id = pool_text(pool, process->boot_id),
        .pid_namespace = process->pid_namespace,
        .start_jiffies = process->start_jiffies,
        .start_ns = higher(process->start_ns, 0),
        .last_ns = higher(process->last_ns, higher(process->start_ns, 0)),
        .start_epoch_ns = higher(process->start_epoch_ns, 0),
    };
}

struct usage_party *party_new(struct pool *pool, const struct survey_member *member)
{
    const struct profile *profile = member->profile;
    const struct profile_process *process = profile_process(profile, 0);
    struct usage_party *party = pool_alloc(pool, sizeof *party);
    *party = (struct usage_party){
        .record = usage_record_of(member),
        .process = identity_of(pool, process, member->joint_id),
        .user = pool_text(pool, member->user),
        .is_helper = process_is_helper(process),
        .is_worker = member->file->identity.flags & RECORD_PROCESS_FORKED ||
                     record_first(member->entries, RECORD_STARTER, sizeof(struct record_strings)),
        .end_is_unseen = member->has_ended && process_is_unfinished(process),
    };
    const struct record_ancestors *ancestors =
        record_first(member->entries, RECORD_ANCESTORS, sizeof *ancestors);
    if (ancestors)
        party->ancestors = *ancestors;
    party->record.program = pool_text(pool, member->program);
    party->record.start_epoch_ns = party->process.start_epoch_ns;
    party->record.last_epoch_ns = epoch_of(party, party->process.last_ns);
    for (size_t i = 0; i < member->histories.count; i++)
        add_history(pool, party, member, member->histories.items[i]);
    add_locks(pool, party, profile);
    for (size_t i = 0; i < profile->sharing.memory_spans.count; i++)
        party->record.is_cut_short |=
            member->has_ended &&
            ((const struct profile_memory_span *)profile->sharing.memory_spans.items[i])
                ->has_no_end;
    return party;
}
