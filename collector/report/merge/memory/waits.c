/* Gathers the stakes in each wait for memory, and puts its division in the profile. */
#include <string.h>

#include "report/merge/memory/division.h"
#include "report/merge/memory/scene.h"

/* For a reservation's size where neither its ledger nor its GPU suggests one. */
#define SOME_BYTES (INT64_C(8) << 30)

struct inquiry {
    struct scene *scene;
    const struct memory_wait *wait;
    struct division division;
    const char *reason; /* for memory with no known holder */
    bool was_read;      /* some reading says what was in use */
};

static struct list spans_around(struct inquiry *inquiry, struct span_index *index)
{
    return span_index_find(inquiry->scene->pool, index, inquiry->division.start_ns - HANDOVER_NS,
                           inquiry->division.end_ns, inquiry->scene->scratch);
}

static void add_held(struct inquiry *inquiry, struct gpu *gpu)
{
    struct list spans = spans_around(inquiry, &gpu->held);
    for (size_t i = 0; i < spans.count; i++) {
        const struct profile_memory_span *span = spans.items[i];
        struct party party = {span->process, NULL, gpu->uuid};
        if (memory_span_is(span, MEMORY_BLURRED))
            party = (struct party){PROFILE_NULL, REASON_MEMORY_BLURRED, gpu->uuid};
        if (!scene_is_self(inquiry->scene, span->process, inquiry->wait->span.process))
            division_add_stake(&inquiry->division, party, span->start_ns, memory_span_end_ns(span),
                               span->bytes, false);
    }
}

/* A reading holds until the next. The wait's first one also stands for the time before it. */
static void add_unexplained(struct inquiry *inquiry, struct gpu *gpu)
{
    struct division *division = &inquiry->division;
    void *const *samples = gpu->samples.items;
    size_t at = gauge_first_after(gpu, division->start_ns);
    if (at &&
        ((const struct gauge_sample *)samples[at - 1])->last_ns >= division->start_ns - HANDOVER_NS)
        at--;
    for (int64_t from_ns = division->start_ns; at < gpu->samples.count; at++) {
        const struct gauge_sample *next = at + 1 < gpu->samples.count ? samples[at + 1] : NULL;
        if (((const struct gauge_sample *)samples[at])->first_ns >= division->end_ns)
            break;
        int64_t until_ns = next ? next->first_ns : division->end_ns;
        division_add_stake(division, (struct party){PROFILE_NULL, inquiry->reason, gpu->uuid},
                           from_ns, until_ns, gauge_unexplained_bytes(inquiry->scene, gpu, at),
                           false);
        from_ns = until_ns;
        inquiry->was_read = true;
    }
}

static bool descends_from(struct scene *scene, int64_t process, int64_t ancestor)
{
    const struct profile_process *row = profile_process(scene->profile, process);
    for (unsigned depth = 0; row && depth < MAX_ANCESTORS; depth++) {
        row = scene_parent(scene, row);
        if (row && row->id == ancestor)
            return true;
    }
    return false;
}

/* A launcher reserves for its child: the largest span of such a child meanwhile, or NULL. */
static const struct profile_memory_span *child_of(struct scene *scene,
                                                  const struct profile_memory_span *reservation)
{
    const struct list *gpus = &scene_facts(scene, reservation->process)->used;
    const struct profile_memory_span *largest = NULL;
    for (size_t i = 0; i < gpus->count; i++) {
        struct list spans =
            span_index_find(scene->pool, &((struct gpu *)gpus->items[i])->held,
                            reservation->start_ns, memory_span_end_ns(reservation), scene->scratch);
        for (size_t at = 0; at < spans.count; at++) {
            const struct profile_memory_span *span = spans.items[at];
            if ((!largest || span->bytes > largest->bytes) && memory_span_is(span, MEMORY_HELD) &&
                span->start_ns >= reservation->start_ns &&
                descends_from(scene, span->process, reservation->process))
                largest = span;
        }
    }
    return largest;
}

static void add_reservation(struct inquiry *inquiry, const struct ledger *ledger,
                            const struct profile_memory_span *span)
{
    struct scene *scene = inquiry->scene;
    const struct list *wanted = &inquiry->wait->gpus;
    const struct profile_memory_span *owner = span->bytes > 0 ? NULL : child_of(scene, span);
    owner = owner ? owner : span;
    const struct gpu *gpu = scene_gpu(scene, owner->process, owner->device_uuid);
    /* Where a ledger is for several GPUs, both sides must be known to mean the same. */
    if (gpu && wanted->count ? !gpus_include(wanted, gpu) : ledger->gpus.count > 1)
        return;
    if (!gpu && wanted->count == 1)
        gpu = wanted->items[0];
    int64_t bytes = owner->bytes > 0          ? owner->bytes
                    : ledger->known_count     ? ledger->known_bytes / ledger->known_count
                    : gpu && gpu->total_bytes ? gpu->total_bytes / 2
                                              : SOME_BYTES;
    /* One that died unseen kept its reservation for the wait that it had begun to cause. */
    int64_t end_ns = memory_span_end_ns(span);
    if (span->has_no_end && span->bytes <= 0 && end_ns > inquiry->division.start_ns)
        end_ns = inquiry->division.end_ns;
    if (!scene_is_self(scene, span->process, inquiry->wait->span.process))
        division_add_stake(&inquiry->division,
                           (struct party){owner->process, NULL, gpu ? gpu->uuid : NULL},
                           span->start_ns, end_ns, bytes, true);
}

static const char *why_nobody(const struct inquiry *inquiry, const struct ledger *ledger)
{
    const struct memory_wait *wait = inquiry->wait;
    if (inquiry->was_read)
        return ledger ? REASON_NO_RESERVATION : REASON_NO_MEMORY;
    const struct host *host = scene_facts(inquiry->scene, wait->span.process)->host;
    bool has_choice = host->gpus.count > 1 || (host->gpus.count && host->has_other_gpus);
    if (!wait->gpus.count && !wait->span.asked.count && has_choice)
        return REASON_NO_GPU;
    return inquiry->reason;
}

static void set_party(struct profile_lock_span *span, const struct party *party)
{
    span->holder = party->holder;
    span->reason = party->reason;
    span->device_uuid = party->device_uuid;
}

static void publish(struct profile *profile, const struct profile_lock_span *wait,
                    const struct division *division)
{
    struct profile_lock_span span = *wait;
    span.is_undivided = false;
    span.asked = (struct list){0};
    for (size_t i = 0; i < division->shares.count && wait->duration_ns; i++) {
        const struct share *share = division->shares.items[i];
        set_party(&span, &share->party);
        struct profile_wait *row = sharing_charge(profile, &span, share->ns);
        row->overslept_ns = profile_sum(row->overslept_ns, share->overslept_ns);
    }
    for (size_t i = 0; i < division->pieces.count; i++) {
        const struct piece *piece = division->pieces.items[i];
        set_party(&span, piece->party);
        span.start_ns = piece->start_ns;
        span.start_epoch_ns = profile_sum(wait->start_epoch_ns, piece->start_ns - wait->start_ns);
        span.duration_ns = lower(piece->end_ns - piece->start_ns, wait->duration_ns);
        span.unfinished = wait->unfinished && i + 1 == division->pieces.count;
        list_append(profile->pool, &profile->sharing.timeline,
                    memcpy(pool_alloc(profile->pool, sizeof span), &span, sizeof span));
    }
}

/* A wait has length 0 if its process died at an unknown time. It can still be given a holder. */
static void divide(struct scene *scene, const struct memory_wait *wait)
{
    const struct profile_lock_span *span = &wait->span;
    int64_t end_ns = span->start_ns + higher(span->duration_ns, 1);
    const struct gpu *first = wait->gpus.count ? wait->gpus.items[0] : NULL;
    const struct profile_memory_span *census = gauge_census(scene, span->process, end_ns - 1);
    const char *uuid = wait->gpus.count == 1 && first ? first->uuid : NULL;
    struct inquiry inquiry = {
        scene,
        wait,
        {scene->scratch, span->start_ns, end_ns, lower(higher(span->poll_ns, 0), MEMORY_MAX_NS),
         .is_unfinished = span->unfinished || wait->is_unmet},
        .reason = gauge_reason(census, first, span->start_ns, end_ns),
    };
    for (size_t i = 0; i < wait->gpus.count; i++) {
        add_held(&inquiry, wait->gpus.items[i]);
        add_unexplained(&inquiry, wait->gpus.items[i]);
    }
    /* The notes on those who had up to this much are lost. */
    if (census)
        division_add_stake(&inquiry.division, (struct party){PROFILE_NULL, census->reason, uuid},
                           span->start_ns, end_ns, census->bytes, true);
    struct ledger *ledger = compare_texts(span->resource, RESOURCE_ROOM) == 0
                                ? scene_ledger(scene, span->process, span->path)
                                : NULL;
    struct list reservations =
        ledger ? spans_around(&inquiry, &ledger->reservations) : (struct list){0};
    for (size_t i = 0; i < reservations.count; i++)
        add_reservation(&inquiry, ledger, reservations.items[i]);
    inquiry.division.nobody = (struct party){PROFILE_NULL, why_nobody(&inquiry, ledger), uuid};
    division_settle(&inquiry.division);
    publish(scene->profile, span, &inquiry.division);
}

/* The first start or end of a census that lies well inside the wait; else the wait's end. */
static int64_t next_edge_ns(const struct list *censuses, const struct profile_lock_span *wait)
{
    int64_t end_ns = wait->start_ns + wait->duration_ns, edge_ns = end_ns;
    for (size_t i = 0; i < 2 * censuses->count; i++) {
        const struct profile_memory_span *census = censuses->items[i / 2];
        int64_t ns = i % 2 ? memory_span_end_ns(census) : census->start_ns;
        if (ns > wait->start_ns + HANDOVER_NS && ns < edge_ns)
            edge_ns = ns;
    }
    return edge_ns;
}

/* The parts before and after NVML's notes begin have other reasons, so they are divided apart. */
static void divide_by_census(struct scene *scene, struct memory_wait wait)
{
    const struct list *censuses = &scene_facts(scene, wait.span.process)->censuses;
    for (;;) {
        struct memory_wait before = wait;
        before.span.duration_ns = next_edge_ns(censuses, &wait.span) - wait.span.start_ns;
        if (before.span.duration_ns == wait.span.duration_ns)
            break;
        before.span.unfinished = false;
        before.is_unmet = true;
        divide(scene, &before);
        wait.span.start_ns += before.span.duration_ns;
        wait.span.start_epoch_ns = profile_sum(wait.span.start_epoch_ns, before.span.duration_ns);
        wait.span.duration_ns -= before.span.duration_ns;
    }
    divide(scene, &wait);
}

void scene_divide_waits(struct scene *scene)
{
    for (size_t i = 0; i < scene->waits.count; i++) {
        scene_tidy(scene);
        divide_by_census(scene, *(const struct memory_wait *)scene->waits.items[i]);
    }
}
