#include "command/metrics/waits.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "command/metrics/sharing.h"
#include "report/labels/labels.h"
#include "report/labels/waits.h"

/* A holder may show a moment late, so the end of an open wait with none is left for later. */
#define HOLDER_DELAY_NS INT64_C(1000000000)

/* One waiter's waiting for one lock, or for memory. */
struct pot {
    struct metric_party *party;
    uint64_t key;
    const char *lock;
    bool is_memory;
    int64_t total_ns;
    int64_t vram_ns;
    int64_t undecided_ns; /* of total_ns */
    int64_t left_ns;      /* of its rise, what no holder has been given yet */
    int64_t passed_ns;    /* of its rise, what the timeline shows under a larger holder */
    struct list shares;
};

/* The part of it that is due to one holder. */
struct share {
    struct pot *pot;
    const struct profile_wait *wait; /* the first row */
    int64_t total_ns;
    int64_t shown_ns; /* on the timeline */
    int64_t rise_ns;
};

struct blaming {
    const struct cast *cast;
    struct pool *pool;
    struct job_names *jobs;
    const struct gpu_names *gpus;
    struct list pots;
    struct index pots_by_key, shares_by_key, polls_by_thread;
};

static uint64_t hash_optional(uint64_t hash, const char *text)
{
    return hash_text(hash, text ? text : "");
}

/* A wait for VRAM may prove to be one for room, or the other way round: both are in one pot. */
static uint64_t hash_of_pot(struct awaited awaited)
{
    return resource_is_memory(awaited.resource) ? 0 : hash_optional(1, awaited.path);
}

static uint64_t hash_of_share(int64_t waiter, int64_t holder, struct awaited awaited)
{
    uint64_t hash =
        hash_number(hash_number(hash_of_pot(awaited), (uint64_t)waiter), (uint64_t)holder);
    return hash_optional(hash_optional(hash, awaited.resource), awaited.device_uuid);
}

static struct pot *pot_of(struct blaming *blaming, const struct profile_wait *wait)
{
    uint64_t key = hash_of_pot(AWAITED(wait)), hash = hash_number(key, (uint64_t)wait->waiter);
    struct pot *pot = index_find(&blaming->pots_by_key, hash, NULL, NULL);
    if (!pot) {
        pot = pool_alloc(blaming->pool, sizeof *pot);
        *pot = (struct pot){party_of(blaming->cast, wait->waiter), key,
                            wait->lock ? wait->lock : METRICS_UNKNOWN,
                            .is_memory = resource_is_memory(wait->resource)};
        index_add(blaming->pool, &blaming->pots_by_key, hash, pot);
        list_append(blaming->pool, &blaming->pots, pot);
    }
    return pot;
}

static void add_row(struct blaming *blaming, const struct profile_wait *wait)
{
    uint64_t hash = hash_of_share(wait->waiter, wait->holder, AWAITED(wait));
    struct share *share = index_find(&blaming->shares_by_key, hash, NULL, NULL);
    if (!share) {
        share = pool_alloc(blaming->pool, sizeof *share);
        *share = (struct share){pot_of(blaming, wait), .wait = wait};
        index_add(blaming->pool, &blaming->shares_by_key, hash, share);
        list_append(blaming->pool, &share->pot->shares, share);
    }
    share->total_ns = profile_sum(share->total_ns, wait->total_ns);
    share->pot->total_ns = profile_sum(share->pot->total_ns, wait->total_ns);
    if (compare_texts(wait->resource, RESOURCE_VRAM) == 0)
        share->pot->vram_ns = profile_sum(share->pot->vram_ns, wait->total_ns);
}

static uint64_t hash_of_thread(int64_t process, int64_t tid)
{
    return hash_number(hash_number(0, (uint64_t)process), (uint64_t)tid);
}

static void add_op(struct blaming *blaming, struct profile_unfinished_op *op)
{
    struct metric_party *party = party_of(blaming->cast, op->process);
    if (!party || !op->waiting)
        return;
    if (compare_texts(op->waiting_for, RESOURCE_VRAM) == 0)
        index_add(blaming->pool, &blaming->polls_by_thread, hash_of_thread(op->process, op->tid),
                  op);
    if (!party->is_living)
        return;
    int64_t *values = party_enter(party, GROUP_PROGRAM, NULL, NULL);
    values[PROGRAM_WAITERS] = 1;
    values[PROGRAM_LONGEST_WAIT] = op->total_ns;
}

/* The end of a span that a later round may see otherwise. Polling may yet prove to be watching. */
static int64_t undecided_ns(const struct blaming *blaming, const struct profile_lock_span *span,
                            const struct metric_party *party)
{
    if (party->is_final || !party->marks)
        return 0;
    const struct profile_unfinished_op *poll =
        index_find(&blaming->polls_by_thread, hash_of_thread(span->process, span->tid), NULL, NULL);
    if (compare_texts(span->resource, RESOURCE_VRAM) == 0 &&
        (span->unfinished || (poll && span->start_epoch_ns >= poll->start_epoch_ns)))
        return span->duration_ns;
    return span->unfinished && span->holder == PROFILE_NULL
               ? lower(span->duration_ns, HOLDER_DELAY_NS)
               : 0;
}

static struct share *share_of(const struct blaming *blaming, const struct profile_lock_span *span)
{
    if (lock_span_is_hold(span) || span->duration_ns <= 0)
        return NULL;
    return index_find(&blaming->shares_by_key,
                      hash_of_share(span->process, span->holder, AWAITED(span)), NULL, NULL);
}

/* What the timeline does not show goes to its holders in proportion. */
static void share_out_rest(struct pot *pot)
{
    double unshown_ns = 0;
    pot->left_ns += pot->passed_ns;
    for (size_t i = 0; i < pot->shares.count; i++) {
        const struct share *share = pot->shares.items[i];
        unshown_ns += (double)higher(share->total_ns - share->shown_ns, 0);
    }
    for (size_t i = 0; i < pot->shares.count && pot->left_ns > 0; i++) {
        struct share *share = pot->shares.items[i];
        int64_t own_ns = higher(share->total_ns - share->shown_ns, 0);
        int64_t ns = (double)pot->left_ns >= unshown_ns
                         ? own_ns
                         : (int64_t)((double)pot->left_ns * ((double)own_ns / unshown_ns));
        ns = lower(ns, pot->left_ns);
        share->rise_ns = profile_sum(share->rise_ns, ns);
        pot->left_ns -= ns;
        unshown_ns -= (double)own_ns;
    }
}

static void share_out(struct blaming *blaming)
{
    const struct list *timeline = &blaming->cast->profile->sharing.timeline;
    struct share **shares = pool_array(blaming->pool, timeline->count, sizeof(struct share *));
    for (size_t i = 0; i < timeline->count; i++) {
        const struct profile_lock_span *span = timeline->items[i];
        struct share *share = share_of(blaming, span);
        if (!share || !share->pot->party->marks)
            continue;
        shares[i] = share;
        share->shown_ns = profile_sum(share->shown_ns, span->duration_ns);
        share->pot->undecided_ns =
            profile_sum(share->pot->undecided_ns, undecided_ns(blaming, span, share->pot->party));
    }
    for (size_t i = 0; i < blaming->pots.count; i++) {
        struct pot *pot = blaming->pots.items[i];
        pot->left_ns = marks_rise(pot->party->marks, figure_key(GROUP_LOCK_WAIT, 0, pot->key),
                                  higher(pot->total_ns - pot->undecided_ns, 0));
    }
    for (size_t i = timeline->count; i-- > 0;) {
        const struct profile_lock_span *span = timeline->items[i];
        struct pot *pot = shares[i] ? shares[i]->pot : NULL;
        if (!pot || pot->left_ns == 0)
            continue;
        int64_t ns =
            lower(span->duration_ns - undecided_ns(blaming, span, pot->party), pot->left_ns);
        /* A piece of a wait for memory names only its largest holder. */
        struct share *share = shares[i];
        double due = lesser_of((double)share->total_ns / (double)share->shown_ns, 1);
        int64_t own_ns = due < 1 ? (int64_t)((double)ns * due) : ns;
        share->rise_ns += own_ns;
        pot->passed_ns += ns - own_ns;
        pot->left_ns -= ns;
    }
    for (size_t i = 0; i < blaming->pots.count; i++)
        share_out_rest(blaming->pots.items[i]);
}

static void enter_share(struct blaming *blaming, const struct share *share)
{
    const struct profile_wait *wait = share->wait;
    const struct metric_party *holder = party_of(blaming->cast, wait->holder);
    const struct profile_process *job = job_of(blaming->jobs, wait->holder);
    const char *user = holder ? holder->owner.user : process_user(blaming->pool, job);
    const char *program = holder ? holder->owner.program : process_program(job);
    const char *gpu = gpu_of_uuid(blaming->gpus, wait->device_uuid);
    program = program ? program : METRICS_UNKNOWN;
    const char *of_lock[SUBJECT_LABELS] = {share->pot->lock, user, program};
    const char *of_memory[] = {wait->resource, *gpu == '?' ? METRICS_UNKNOWN : gpu, user, program};
    bool is_memory = share->pot->is_memory;
    *party_enter(share->pot->party, is_memory ? GROUP_MEMORY_WAIT : GROUP_LOCK_WAIT, NULL,
                 metric_subject(blaming->pool, is_memory ? of_memory : of_lock)) = share->rise_ns;
}

static void enter_pot(struct blaming *blaming, const struct pot *pot)
{
    struct metric_party *party = pot->party;
    for (size_t i = 0; i < pot->shares.count; i++)
        if (((const struct share *)pot->shares.items[i])->rise_ns > 0)
            enter_share(blaming, pot->shares.items[i]);
    if (pot->is_memory) {
        if (party->doubt && pot->vram_ns >= party->vram_wait_ns)
            count_doubt(party);
        return;
    }
    const char *texts[SUBJECT_LABELS] = {pot->lock};
    party_enter(party, GROUP_LOCK, NULL, metric_subject(blaming->pool, texts))[LOCK_WAIT_TIME] =
        marks_rise(party->marks, figure_key(GROUP_LOCK, LOCK_WAIT_TIME, pot->key), pot->total_ns);
}

void count_waits(const struct cast *cast, struct job_names *jobs, const struct gpu_names *gpus)
{
    const struct profile_sharing *sharing = &cast->profile->sharing;
    struct blaming blaming = {cast, cast->counting->pool, jobs, .gpus = gpus};
    for (size_t i = 0; i < sharing->waits.count; i++) {
        const struct profile_wait *wait = sharing->waits.items[i];
        if (wait->total_ns > 0 && party_of(cast, wait->waiter))
            add_row(&blaming, wait);
    }
    for (size_t i = 0; i < sharing->unfinished.count; i++)
        add_op(&blaming, sharing->unfinished.items[i]);
    share_out(&blaming);
    for (size_t i = 0; i < blaming.pots.count; i++)
        enter_pot(&blaming, blaming.pots.items[i]);
}
