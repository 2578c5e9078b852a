#include "report/merge/sharing/keepers.h"

#include "record/keepers.h"
#include "report/merge/sharing/holds.h"
#include "report/merge/sharing/locks.h"
#include "report/merge/sharing/sightings.h"

/* Two looks of `gpuprof run` that are further apart than this do not tell when a keeper ended. */
#define LOOK_NS INT64_C(1000000000)

enum { MAX_HOLDS_TRIED = 64 };

static void merge_keeper(struct sharing_merge *merge, const struct record_keeper *entry)
{
    struct pool *pool = merge->profile->pool;
    const struct record_claim *claim = &entry->claim;
    const struct record_sighting *seen = &entry->seen;
    bool was_end_seen =
        entry->gone_ns >= seen->last_ns && entry->gone_ns - seen->last_ns <= LOOK_NS;
    struct profile_keeper *keeper = pool_alloc(pool, sizeof *keeper);
    *keeper = (struct profile_keeper){
        .process = merge->process->id,
        .state = entry->state,
        .pid = entry->state == KEEPER_FOUND ? seen->pid : merge->process->pid,
        .uid = seen->uid < 0 ? PROFILE_NULL : seen->uid,
        .command = noted_command(pool, seen->command, sizeof seen->command),
        .locker = entry->locker,
        .device = sharing_identifier(claim->device),
        .inode = sharing_identifier(claim->inode),
        .first_byte = profile_number(claim->first_byte),
        .last_byte = claim->last_byte >= INT64_MAX ? PROFILE_NULL : (int64_t)claim->last_byte,
        .first_ns = profile_number(seen->first_ns),
        .first_epoch_ns = record_epoch_ns(merge->record, seen->first_ns),
        .last_ns = profile_number(seen->last_ns),
        .gone_ns = profile_number(was_end_seen ? entry->gone_ns : seen->last_ns),
        .whole_file = claim->family == CLAIM_FLOCK,
        .shared = claim->shared,
        .has_no_end = entry->state == KEEPER_FOUND && !was_end_seen,
    };
    list_append(pool, &sharing_lock(merge, claim->path)->keepers, keeper);
}

void keepers_merge(struct sharing_merge *merge)
{
    struct list entries =
        record_entries(merge->record, RECORD_KEEPER, sizeof(struct record_keeper));
    for (size_t i = 0; i < entries.count; i++) {
        /* Copied, since a running process or its watcher changes it. */
        struct record_keeper entry = *(const struct record_keeper *)entries.items[i];
        if (entry.state >= KEEPER_FOUND && entry.state <= KEEPER_UNLOCKED)
            merge_keeper(merge, &entry);
    }
}

/* A hold, with all that is known of its children. */
struct kept_hold {
    struct profile_lock_span *hold;
    struct list keepers;
    int64_t limit_ns; /* when another took the lock, which was free by then */
};

struct joining {
    struct profile *profile;
    struct pool *scratch;
    struct locked_files files;
    struct list holds; /* of struct kept_hold, indexed by the span's address */
};

static struct kept_hold *find_kept(const struct joining *joining, const void *hold)
{
    return index_find(&joining->holds.by_key, (uintptr_t)hold, NULL, NULL);
}

static struct profile_lock_span span_of(const struct profile_lock *lock,
                                        const struct profile_keeper *keeper)
{
    return (struct profile_lock_span){
        .kind = SPAN_KIND_HOLD,
        .resource = RESOURCE_LOCK,
        .lock = lock->lock,
        .path = lock->path,
        .process = keeper->process,
        .tid = PROFILE_NULL,
        .holder = PROFILE_NULL,
        .start_epoch_ns = keeper->first_epoch_ns,
        .start_ns = keeper->first_ns,
        .duration_ns = sharing_ns_between((uint64_t)keeper->first_ns, (uint64_t)keeper->last_ns),
        .poll_ns = PROFILE_NULL,
        .device = keeper->device,
        .inode = keeper->inode,
        .first_byte = keeper->first_byte,
        .last_byte = keeper->last_byte,
        .whole_file = keeper->whole_file,
        .shared = keeper->shared,
    };
}

/*
 * The hold that the keeper continues is the last one taken before it, unless that is shared or its
 * taker is not profiled. The kernel's pid for the lock tells; failing that, the hold must have
 * lasted into the keeper's life, or be known to have been kept.
 */
static struct profile_lock_span *find_hold(const struct joining *joining, const struct list *holds,
                                           size_t end, const struct profile_keeper *keeper,
                                           const struct profile_lock_span *span)
{
    struct profile_lock_span *likely = NULL, *last = NULL;
    for (size_t i = end; i-- > 0 && end - i <= MAX_HOLDS_TRIED;) {
        struct profile_lock_span *hold = holds->items[i];
        if (!spans_share_bytes(hold, span))
            continue;
        /* A script goes on with the hold that its `flock 9` took. */
        if (keeper->state == KEEPER_FOUND
                ? hold->process == keeper->process
                : profile_process(joining->profile, hold->process)->pid == keeper->locker)
            return last ? last : hold;
        if (!last && !likely &&
            (lock_span_end_ns(hold) >= keeper->first_ns || find_kept(joining, hold)))
            likely = hold;
        if (!last && spans_conflict(hold, span))
            last = hold;
    }
    return likely;
}

static int64_t next_taken_ns(const struct list *holds, size_t from,
                             const struct profile_lock_span *span)
{
    for (size_t i = from; i < holds->count && i - from < MAX_HOLDS_TRIED; i++)
        if (spans_conflict(holds->items[i], span))
            return ((const struct profile_lock_span *)holds->items[i])->start_ns;
    return INT64_MAX;
}

static void add_to_timeline(struct profile *profile, const struct profile_lock_span *span)
{
    list_append(profile->pool, &profile->sharing.timeline,
                memcpy(pool_alloc(profile->pool, sizeof *span), span, sizeof *span));
}

static void assign(struct joining *joining, const struct profile_lock *lock,
                   struct profile_keeper *keeper)
{
    struct profile_lock_span span = span_of(lock, keeper);
    struct locked_file *file = keeper->last_ns < 0 ? NULL : locked_file_of(&joining->files, &span);
    if (!file)
        return;
    size_t end = first_hold_after(&joining->files, file,
                                  keeper->state == KEEPER_FOUND ? span.start_ns : keeper->last_ns);
    struct profile_lock_span *hold = find_hold(joining, &file->holds, end, keeper, &span);
    if (!hold) {
        if (keeper->state == KEEPER_CLOSED)
            add_to_timeline(joining->profile, &span);
        return;
    }
    struct kept_hold *kept = find_kept(joining, hold);
    if (!kept) {
        kept = pool_alloc(joining->scratch, sizeof *kept);
        *kept = (struct kept_hold){hold, .limit_ns = next_taken_ns(&file->holds, end, &span)};
        list_append(joining->scratch, &joining->holds, kept);
        index_add(joining->scratch, &joining->holds.by_key, (uintptr_t)hold, kept);
    }
    list_append(joining->scratch, &kept->keepers, keeper);
}

/* A keeper's own word on its end is better than what was seen of it from outside. */
static bool is_superseded(const struct kept_hold *kept, const struct profile_keeper *found)
{
    for (size_t i = 0; found->state == KEEPER_FOUND && i < kept->keepers.count; i++) {
        const struct profile_keeper *own = kept->keepers.items[i];
        if (own->state != KEEPER_FOUND &&
            (own->pid == found->pid || own->state == KEEPER_UNLOCKED ||
             (!found->has_no_end && own->last_ns >= found->last_ns - HANDOVER_NS)))
            return true;
    }
    return false;
}

/* Of those that had the lock at `ns`, the one that had it longest; failing that, the next. */
static const struct profile_keeper *keeper_at(const struct kept_hold *kept, int64_t ns)
{
    const struct profile_keeper *best = NULL;
    int64_t best_from_ns = INT64_MAX;
    for (size_t i = 0; i < kept->keepers.count; i++) {
        const struct profile_keeper *keeper = kept->keepers.items[i];
        int64_t from_ns = keeper->first_ns - HANDOVER_NS > ns ? keeper->first_ns : ns;
        if (keeper->last_ns <= ns || is_superseded(kept, keeper) ||
            keeper->last_ns == keeper->first_ns)
            continue;
        if (!best || from_ns < best_from_ns ||
            (from_ns == best_from_ns && keeper->last_ns > best->last_ns)) {
            best = keeper;
            best_from_ns = from_ns;
        }
    }
    return best;
}

static void add_piece(struct profile *profile, const struct profile_lock_span *hold,
                      const struct profile_keeper *keeper, int64_t start_ns, int64_t end_ns,
                      bool has_no_end)
{
    struct profile_lock_span piece = *hold;
    struct profile_sighting sighting = {.waiter = keeper->process,
                                        .pid = keeper->pid,
                                        .uid = keeper->uid,
                                        .command = keeper->command,
                                        .first_ns = keeper->last_ns,
                                        .last_ns = keeper->last_ns};
    piece.process = keeper->state == KEEPER_FOUND
                        ? sightings_holder(&(struct sightings){.profile = profile}, &sighting)->id
                        : keeper->process;
    piece.tid = PROFILE_NULL;
    piece.start_epoch_ns = profile_sum(hold->start_epoch_ns, start_ns - hold->start_ns);
    piece.start_ns = start_ns;
    piece.duration_ns = end_ns - start_ns;
    piece.unfinished = piece.has_no_end = has_no_end;
    add_to_timeline(profile, &piece);
}

/* Returns the end of the hold. Between two looks, that is the next hold's start, or halfway. */
static int64_t add_pieces(struct profile *profile, const struct kept_hold *kept)
{
    int64_t ns = lock_span_end_ns(kept->hold);
    for (const struct profile_keeper *keeper;
         ns < kept->limit_ns && (keeper = keeper_at(kept, ns));) {
        int64_t unseen_ns =
            sharing_ns_between((uint64_t)keeper->last_ns, (uint64_t)keeper->gone_ns);
        int64_t end_ns = kept->limit_ns <= keeper->gone_ns
                             ? kept->limit_ns
                             : profile_sum(keeper->last_ns, unseen_ns / 2);
        add_piece(profile, kept->hold, keeper, ns, end_ns, keeper->has_no_end);
        ns = end_ns;
    }
    bool was_handed_over = ns >= kept->limit_ns - HANDOVER_NS;
    for (size_t i = 0; !was_handed_over && i < kept->keepers.count; i++) {
        const struct profile_keeper *keeper = kept->keepers.items[i];
        if (!keeper->has_no_end || is_superseded(kept, keeper))
            continue;
        if (keeper->last_ns != ns || keeper->last_ns == keeper->first_ns)
            add_piece(profile, kept->hold, keeper, ns, ns, true);
        profile_miss(profile, "holds that a child kept for longer than was seen", 1, false);
    }
    return ns;
}

static void join(struct profile *profile, struct kept_hold *kept)
{
    struct profile_lock_span *hold = kept->hold;
    int64_t counted_ns = hold->duration_ns;
    bool was_counted = !hold->has_no_end;
    for (size_t i = 0; i < kept->keepers.count; i++) {
        const struct profile_keeper *keeper = kept->keepers.items[i];
        if (keeper->state == KEEPER_UNLOCKED && keeper->last_ns < kept->limit_ns)
            kept->limit_ns = keeper->last_ns;
    }
    if (kept->limit_ns >= hold->start_ns && kept->limit_ns < lock_span_end_ns(hold)) {
        hold->duration_ns = kept->limit_ns - hold->start_ns;
        hold->unfinished = false;
    }
    hold->has_no_end = false;
    int64_t whole_ns = add_pieces(profile, kept) - hold->start_ns;
    struct profile_lock *lock = lock_of_span(profile, hold);
    if (lock && was_counted)
        duration_replace(profile->pool, &lock->holds, counted_ns, whole_ns);
    else if (lock)
        duration_add(profile->pool, &lock->holds, whole_ns);
}

/* What takers found comes first, since it shows which holds were kept. */
static void assign_all(struct joining *joining, bool are_found)
{
    const struct list *locks = &joining->profile->sharing.locks;
    for (size_t i = 0; i < locks->count; i++) {
        const struct profile_lock *lock = locks->items[i];
        for (size_t at = 0; at < lock->keepers.count; at++) {
            struct profile_keeper *keeper = lock->keepers.items[at];
            if ((keeper->state == KEEPER_FOUND) == are_found)
                assign(joining, lock, keeper);
        }
    }
}

void keepers_join(struct profile *profile, struct pool *scratch)
{
    const struct list *locks = &profile->sharing.locks;
    size_t count = 0;
    for (size_t i = 0; i < locks->count; i++)
        count += ((const struct profile_lock *)locks->items[i])->keepers.count;
    if (!count)
        return;
    struct joining joining = {profile, scratch, .files = {profile, .scratch = scratch}};
    locked_files_add(&joining.files, &profile->sharing.timeline);
    assign_all(&joining, true);
    assign_all(&joining, false);
    for (size_t i = 0; i < joining.holds.count; i++)
        join(profile, joining.holds.items[i]);
    for (size_t i = 0; i < locks->count; i++)
        ((struct profile_lock *)locks->items[i])->keepers = (struct list){0};
}
