#include "command/metrics/sharing.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/waits/evidence.h"
#include "report/labels/waits.h"
#include "report/merge/merge.h"

enum { FOR_DOUBT = 1 };

static void count_phase(struct metric_party *party, int64_t *values, size_t phase,
                        const struct profile_duration *duration, uint64_t which)
{
    const struct profile_histogram *histogram = &duration->histogram;
    int64_t count = higher(duration->count, 0), below = 0, *own = values + phase * PHASE_VALUES;
    for (size_t i = 0, next = 0; i < PHASE_BOUNDS; i++) {
        unsigned bound = duration_bucket((uint64_t)phase_bounds_ns[i]);
        for (; next < histogram->length && histogram->first + next < bound; next++)
            below = profile_sum(below, higher(histogram->counts[next], 0));
        own[i] = lower(below, count);
    }
    own[PHASE_ALL] = count;
    own[PHASE_SUM] = higher(duration->total_ns, 0);
    for (size_t i = 0; i < PHASE_VALUES; i++)
        own[i] = marks_rise(party->marks, figure_key(GROUP_PHASES, phase * PHASE_VALUES + i, which),
                            own[i]);
}

/* A script takes back the ops of its children's tries, so one record's count may fall, or be less
 * than 0. */
static void count_phases(struct metric_party *party, int64_t ops,
                         const struct profile_phases *phases, uint64_t which)
{
    party_enter(party, GROUP_PROGRAM, NULL, NULL)[PROGRAM_OPS] =
        marks_follow(party->marks, figure_key(GROUP_PROGRAM, PROGRAM_OPS, which), ops);
    int64_t *values = party_enter(party, GROUP_PHASES, NULL, NULL);
    for (size_t i = 0; i < PHASE_COUNT; i++)
        count_phase(party, values, i, &phases->of[i].duration, which);
}

static const struct metric_subject *subject_of(struct pool *pool, const struct profile_lock *lock)
{
    const char *texts[SUBJECT_LABELS] = {lock->lock ? lock->lock : METRICS_UNKNOWN};
    return metric_subject(pool, texts);
}

static uint64_t key_of(enum group_kind kind, size_t value, const struct profile_lock *lock)
{
    return figure_key(kind, value, hash_text(0, lock->path ? lock->path : ""));
}

/* The time of its waits is counted with their holders. */
static void count_lock(struct pool *pool, struct metric_party *party,
                       const struct profile_lock *lock)
{
    if (lock->attempts <= 0 && lock->waits <= 0 && lock->holds.count <= 0 &&
        lock->failed_writes <= 0)
        return;
    const struct metric_subject *subject = subject_of(pool, lock);
    int64_t *values = party_enter(party, GROUP_LOCK, NULL, subject);
    values[LOCK_WAITS] = lock->waits;
    values[LOCK_HOLDS] = lock->holds.count;
    values[LOCK_HOLD_TIME] = lock->holds.total_ns;
    for (size_t i = 0; i < LOCK_VALUES; i++)
        values[i] = marks_rise(party->marks, key_of(GROUP_LOCK, i, lock), higher(values[i], 0));
    if (lock->failed_writes <= 0)
        return;
    values = party_enter(party, GROUP_LOCK_FAULT, NULL, subject);
    values[FAULT_AT_ONCE] = values[FAULT_AT_ONCE_TIME] = 0;
    values[FAULT_FAILED_WRITES] = marks_rise(
        party->marks, key_of(GROUP_LOCK_FAULT, FAULT_FAILED_WRITES, lock), lock->failed_writes);
}

static void keep_doubts(struct pool *pool, struct metric_party *party,
                        const struct profile_sharing *sharing)
{
    for (size_t i = 0; i < sharing->unfinished.count; i++) {
        const struct profile_unfinished_op *op = sharing->unfinished.items[i];
        if (op->doubt && party->doubt)
            shape_merge(pool, &doubt_shape, party->doubt, op->doubt);
        else if (op->doubt)
            party->doubt = shape_copy(pool, &doubt_shape, op->doubt);
    }
    for (size_t i = 0; i < sharing->waits.count; i++) {
        const struct profile_wait *wait = sharing->waits.items[i];
        if (compare_texts(wait->resource, RESOURCE_VRAM) == 0)
            party->vram_wait_ns = profile_sum(party->vram_wait_ns, wait->total_ns);
    }
}

/* Whether finishing the record alone may have decided what only all records together can. */
static bool rests_on_others(const struct profile *profile,
                            const struct record_sharing_totals *totals)
{
    bool has_polled = false;
    for (size_t i = 0; i < profile->missed.count; i++)
        has_polled |= compare_texts(((const struct profile_missed *)profile->missed.items[i])->what,
                                    POLL_UNKNOWN_TEXT) == 0;
    return has_polled || memory_wait_ns(&profile->sharing) > 0 || (totals && totals->ops < 0);
}

/* Each query of a poller is an op of its own, until they prove to be one wait. */
static int64_t settled_ops(const struct record *record, const struct record_sharing_totals *totals)
{
    struct list waiters = record_entries(record, RECORD_WAITER, sizeof(struct record_waiter));
    int64_t ops = totals->ops;
    for (size_t i = 0; i < waiters.count; i++)
        ops = profile_sum(ops,
                          -profile_number(((struct record_waiter *)waiters.items[i])->spare_ops));
    return ops;
}

void count_record_sharing(struct counting *counting, struct metric_party *party,
                          const struct profile *profile, const struct record *record)
{
    const struct profile_sharing *sharing = &profile->sharing;
    for (size_t i = 0; i < sharing->locks.count; i++)
        count_lock(counting->pool, party, sharing->locks.items[i]);
    const struct record_sharing_totals *totals =
        record_first(record, RECORD_SHARING_TOTALS, sizeof *totals);
    if (party->is_final) {
        if (rests_on_others(profile, totals)) {
            struct profile *unjudged = profile_new(profile->pool);
            merge_record(unjudged, record);
            sharing = &unjudged->sharing;
            keep_doubts(counting->pool, party, sharing);
        }
        count_phases(party, sharing->ops, &sharing->phases, 0);
        return;
    }
    struct profile_phases phases;
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        shape_init(&duration_shape, &phases.of[i].duration);
        if (totals)
            duration_add_record(profile->pool, &phases.of[i].duration, &totals->phases[i]);
    }
    count_phases(party, totals ? settled_ops(record, totals) : 0, &phases, 0);
}

void count_doubt(struct metric_party *party)
{
    struct profile_phases phases = {0};
    phases.of[PHASE_WAIT_POLL].duration = party->doubt->polls;
    count_phases(party, party->doubt->ops, &phases, FOR_DOUBT);
}

/* The party of those that the timeline shows at each lock, by the hash of its path. */
static struct index find_lockers(const struct cast *cast)
{
    struct pool *pool = cast->counting->pool;
    struct index lockers = {0};
    for (size_t i = 0; i < cast->profile->sharing.timeline.count; i++) {
        const struct profile_lock_span *span = cast->profile->sharing.timeline.items[i];
        uint64_t hash = hash_text(0, span->path ? span->path : "");
        struct metric_party **joint = index_find(&lockers, hash, NULL, NULL);
        if (!joint) {
            joint = pool_alloc(pool, sizeof(struct metric_party *));
            index_add(pool, &lockers, hash, joint);
        }
        party_join(pool, joint, party_of(cast, span->process));
    }
    return lockers;
}

static struct metric_party *lockers_of(const struct index *lockers, const struct profile_lock *lock)
{
    struct metric_party **joint =
        index_find(lockers, hash_text(0, lock->path ? lock->path : ""), NULL, NULL);
    return joint ? *joint : NULL;
}

static void enter_overlaps(struct pool *pool, struct metric_party *party,
                           const struct profile_lock *lock, int64_t count, int64_t ns)
{
    if (!party || (count <= 0 && ns <= 0))
        return;
    int64_t *values = party_enter(party, GROUP_LOCK_FAULT, NULL, subject_of(pool, lock));
    values[FAULT_AT_ONCE] = higher(count, 0);
    values[FAULT_AT_ONCE_TIME] = higher(ns, 0);
    values[FAULT_FAILED_WRITES] = 0;
}

void count_profile_sharing(const struct cast *cast, struct metric_party *everybody)
{
    const struct profile_sharing *sharing = &cast->profile->sharing;
    struct pool *pool = cast->counting->pool;
    struct index lockers = sharing->lost_spans > 0 ? (struct index){0} : find_lockers(cast);
    count_phases(everybody, higher(sharing->ops, 0), &sharing->phases, 0);
    for (size_t i = 0; i < sharing->locks.count; i++) {
        const struct profile_lock *lock = sharing->locks.items[i];
        struct metric_party *party = lockers_of(&lockers, lock);
        party = party ? party : everybody;
        count_lock(pool, party, lock);
        enter_overlaps(pool, party, lock, lock->held_at_once, lock->held_at_once_ns);
    }
}

void count_overlaps(const struct cast *cast, struct marks *marks, bool may_fall)
{
    const struct list *locks = &cast->profile->sharing.locks;
    struct marks before = *marks;
    struct index lockers = {0};
    if (may_fall)
        marks->count = marks->capacity = 0;
    for (size_t i = 0; i < locks->count; i++) {
        const struct profile_lock *lock = locks->items[i];
        if (lock->held_at_once <= 0)
            continue;
        if (lockers.count == 0)
            lockers = find_lockers(cast);
        int64_t rises[] = {[FAULT_AT_ONCE] = lock->held_at_once,
                           [FAULT_AT_ONCE_TIME] = higher(lock->held_at_once_ns, 0)};
        for (size_t value = 0; value < sizeof rises / sizeof *rises; value++) {
            uint64_t key = key_of(GROUP_LOCK_FAULT, value, lock);
            int64_t counted = marks_counted(may_fall ? &before : marks, key);
            marks_rise(marks, key, rises[value]);
            rises[value] -= counted;
        }
        enter_overlaps(cast->counting->pool, lockers_of(&lockers, lock), lock, rises[FAULT_AT_ONCE],
                       rises[FAULT_AT_ONCE_TIME]);
    }
}
