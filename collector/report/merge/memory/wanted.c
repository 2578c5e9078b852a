/* Which waits for memory are to be divided, and which GPUs each was for. */
#include "base/hash.h"
#include "base/numbers.h"
#include "report/labels/waits.h"
#include "report/merge/memory/scene.h"

/* From getting a ledger's lock to finding no room. */
#define TRY_NS INT64_C(5000000)

/* One process's waiting for one resource, as a finished profile has divided it already. */
struct divided {
    int64_t rows_ns;
    int64_t pieces_ns;
    bool has_unknown;
    bool has_known;
    bool lacks_readings; /* that it was divided by */
};

static struct divided *divided_of(struct scene *scene, struct index *all, int64_t process,
                                  const char *resource, const char *path)
{
    uint64_t key = hash_text(hash_text(hash_number(1, (uint64_t)process), resource), path ?: "");
    struct divided *divided = index_find(all, key, NULL, NULL);
    if (!divided) {
        divided = pool_alloc(scene->pool, sizeof *divided);
        index_add(scene->pool, all, key, divided);
    }
    return divided;
}

static bool is_memory_wait(const struct scene *scene, const struct profile_lock_span *span)
{
    return resource_is_memory(span->resource) && !lock_span_is_hold(span) &&
           times_are_sane(span->start_ns, span->duration_ns) &&
           profile_process(scene->profile, span->process);
}

/*
 * A merged profile may know more holders, so its waits are divided again if the timeline has them
 * whole. Where it may know less, those that were explained are left.
 */
static bool is_redone(const struct scene *scene, const struct divided *divided)
{
    return divided->pieces_ns > 0 && divided->pieces_ns == divided->rows_ns &&
           (divided->has_unknown || !scene->is_blurred) &&
           !(divided->lacks_readings && divided->has_known);
}

static struct index undo_divisions(struct scene *scene)
{
    struct profile_sharing *sharing = &scene->profile->sharing;
    struct index all = {0};
    for (size_t i = 0; i < sharing->timeline.count; i++) {
        const struct profile_lock_span *span = sharing->timeline.items[i];
        if (!is_memory_wait(scene, span) || span->is_undivided)
            continue;
        struct divided *divided =
            divided_of(scene, &all, span->process, span->resource, span->path);
        divided->pieces_ns = profile_sum(divided->pieces_ns, span->duration_ns);
        const struct profile_memory_span *census =
            gauge_census(scene, span->process, span->start_ns);
        divided->lacks_readings |= census && census->bytes > 0;
    }
    for (int pass = 0; pass < 2 && all.count; pass++) {
        for (size_t i = 0; i < sharing->waits.count; i++) {
            struct profile_wait *row = sharing->waits.items[i];
            if (!resource_is_memory(row->resource))
                continue;
            struct divided *divided =
                divided_of(scene, &all, row->waiter, row->resource, row->path);
            if (pass == 0) {
                divided->rows_ns = profile_sum(divided->rows_ns, row->total_ns);
                divided->has_unknown |= row->holder == PROFILE_NULL;
                divided->has_known |= row->holder != PROFILE_NULL;
            } else if (is_redone(scene, divided)) {
                row->total_ns = row->overslept_ns = 0;
            }
        }
    }
    return all;
}

static int by_thread_and_start(const void *left, const void *right)
{
    const struct profile_lock_span *a = left, *b = right;
    int order = compare_numbers(a->process, b->process);
    order = order ? order : compare_numbers(a->tid, b->tid);
    return order ? order : compare_numbers(a->start_ns, b->start_ns);
}

static bool continues(const struct profile_lock_span *wait, const struct profile_lock_span *span)
{
    return wait->process == span->process && wait->tid == span->tid &&
           wait->start_ns + wait->duration_ns == span->start_ns &&
           times_are_sane(wait->start_ns, wait->duration_ns + span->duration_ns) &&
           compare_texts(wait->resource, span->resource) == 0 &&
           compare_texts(wait->path, span->path) == 0;
}

static void add_asked(struct scene *scene, struct memory_wait *wait,
                      const struct profile_lock_span *span)
{
    struct host *host = scene_facts(scene, span->process)->host;
    gpus_add(scene->pool, &wait->gpus, scene_gpu(scene, span->process, span->device_uuid));
    for (size_t i = 0; i < span->asked.count; i++) {
        uint64_t key = (uint64_t)((const struct profile_gpu_key *)span->asked.items[i])->key;
        gpus_add(scene->pool, &wait->gpus, index_find(&host->gpus_by_key, key, NULL, NULL));
    }
}

/* Of several that it asked about, it wanted those that it went on to use, if any. */
static struct list narrowed(struct scene *scene, struct list asked, const struct list *used)
{
    struct list both = {0};
    for (size_t i = 0; i < asked.count; i++)
        if (gpus_include(used, asked.items[i]))
            list_append(scene->pool, &both, asked.items[i]);
    return both.count ? both : asked;
}

static struct list gpus_of(struct scene *scene, const struct memory_wait *wait)
{
    const struct process_facts *facts = scene_facts(scene, wait->span.process);
    if (wait->gpus.count)
        return narrowed(scene, wait->gpus, &facts->used);
    /* Nobody here has used the one that it asked about, unless it went on to do so itself. */
    if (facts->used.count || wait->span.asked.count)
        return facts->used;
    if (facts->queried.count)
        return facts->queried;
    const struct ledger *ledger = scene_ledger(scene, wait->span.process, wait->span.path);
    if (ledger && ledger->gpus.count == 1)
        return ledger->gpus;
    bool is_only = facts->host->gpus.count == 1 && !facts->host->has_other_gpus;
    return is_only ? facts->host->gpus : (struct list){0};
}

static void join_pieces(struct scene *scene, struct list *pieces)
{
    list_sort(scene->pool, pieces, by_thread_and_start);
    struct memory_wait *wait = NULL;
    for (size_t i = 0; i < pieces->count; i++) {
        const struct profile_lock_span *span = pieces->items[i];
        if (wait && continues(&wait->span, span)) {
            wait->span.duration_ns += span->duration_ns;
            wait->span.poll_ns = higher(wait->span.poll_ns, span->poll_ns);
            wait->span.unfinished = span->unfinished;
        } else {
            wait = pool_alloc(scene->pool, sizeof *wait);
            wait->span = *span;
            list_append(scene->pool, &scene->waits, wait);
        }
        add_asked(scene, wait, span);
    }
}

static uint64_t thread_key(int64_t process, int64_t tid, int64_t ns)
{
    return hash_number(hash_number(hash_number(1, (uint64_t)process), (uint64_t)tid), (uint64_t)ns);
}

/* A wait for memory that ends where its op fails, or that a wait for a lock only interrupts. */
static void mark_unmet(struct scene *scene)
{
    const struct profile_sharing *sharing = &scene->profile->sharing;
    struct index failures = {0}, lock_waits = {0};
    for (size_t i = 0; i < sharing->unfinished.count; i++) {
        struct profile_unfinished_op *op = sharing->unfinished.items[i];
        int64_t end_ns = profile_sum(op->start_epoch_ns, op->total_ns);
        index_add(scene->pool, &failures, thread_key(op->process, op->tid, end_ns), op);
    }
    for (size_t i = 0; i < sharing->timeline.count && scene->waits.count; i++) {
        struct profile_lock_span *span = sharing->timeline.items[i];
        if (!lock_span_is_hold(span))
            index_add(scene->pool, &lock_waits,
                      thread_key(span->process, span->tid, span->start_ns), span);
    }
    for (size_t i = 0; i < scene->waits.count; i++) {
        struct memory_wait *wait = scene->waits.items[i];
        const struct profile_lock_span *span = &wait->span;
        const struct memory_wait *next =
            i + 1 < scene->waits.count ? scene->waits.items[i + 1] : NULL;
        int64_t end_ns = span->start_ns + span->duration_ns;
        int64_t end_epoch_ns = profile_sum(span->start_epoch_ns, span->duration_ns);
        const struct profile_lock_span *lock_wait =
            index_find(&lock_waits, thread_key(span->process, span->tid, end_ns), NULL, NULL);
        wait->is_unmet =
            index_find(&failures, thread_key(span->process, span->tid, end_epoch_ns), NULL, NULL) ||
            (lock_wait && next && next->span.process == span->process &&
             next->span.tid == span->tid &&
             next->span.start_ns - TRY_NS <= profile_sum(end_ns, lock_wait->duration_ns));
    }
}

void scene_take_waits(struct scene *scene)
{
    struct list *timeline = &scene->profile->sharing.timeline, pieces = {0};
    struct index divided = undo_divisions(scene);
    size_t kept = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct profile_lock_span *span = timeline->items[i];
        if (!is_memory_wait(scene, span) ||
            !(span->is_undivided || is_redone(scene, divided_of(scene, &divided, span->process,
                                                                span->resource, span->path)))) {
            timeline->items[kept++] = span;
            continue;
        }
        if (span->is_undivided)
            sharing_charge(scene->profile, span, -span->duration_ns);
        list_append(scene->pool, &pieces, span);
    }
    timeline->count = kept;
    join_pieces(scene, &pieces);
    mark_unmet(scene);
    for (size_t i = 0; i < scene->waits.count; i++) {
        struct memory_wait *wait = scene->waits.items[i];
        wait->gpus = gpus_of(scene, wait);
        for (size_t at = 0; at < wait->gpus.count; at++) {
            struct gpu *gpu = wait->gpus.items[at];
            gpu->is_wanted = true;
            list_append(scene->pool, &gpu->waits, wait);
        }
    }
}
