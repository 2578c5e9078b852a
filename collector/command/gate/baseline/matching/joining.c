#include "command/gate/baseline/matching/joining.h"

#include <math.h>
#include <string.h>

#include "command/gate/baseline/matching/matching.h"
#include "command/gate/rules/pattern.h"

size_t subject_runs(const struct subject *subject, int side)
{
    return subject->changes[0].runs[side].count;
}

bool subject_is_in_every_run(const struct subject *subject, int side)
{
    return !memchr(subject->in_run[side], false, subject_runs(subject, side));
}

static struct sample blank_like(struct pool *pool, struct sample model, enum unit unit)
{
    struct sample sample = {pool_array(pool, model.count, sizeof(double)), model.count};
    for (size_t run = 0; run < sample.count && unit == UNIT_NS; run++)
        sample.values[run] = NAN;
    return sample;
}

/*
 * `begun` says whether the sum has a part yet. Errors add as squares: members are sampled apart,
 * and an error that they share is the same on both sides.
 */
static void add_part(const struct change *sum, double *value, double part, bool begun)
{
    if (!begun)
        *value = part;
    else if (sum->watched->role == ROLE_AID && sum->unit == UNIT_NS)
        *value = hypot(*value, part);
    else
        *value = sum->is_level ? fmax(*value, part) : *value + part;
}

/* A kernel or a graph that was not launched has no time, which is not a time that is unknown. */
static bool has_no_time(const struct change *change, int side, size_t run)
{
    const struct subject *subject = change->subject;
    return (change->unit == UNIT_NS || change->watched->role == ROLE_AID) &&
           isnan(change->runs[side].values[run]) &&
           (subject->scope == SCOPE_KERNEL || subject->scope == SCOPE_GRAPH) &&
           subject_change(subject, "launches")->runs[side].values[run] == 0;
}

static void sum_figure(struct pool *pool, struct change *sum, size_t figure, int side,
                       const struct list *members)
{
    sum->runs[side] = blank_like(pool, sum->runs[side], sum->unit);
    sum->own[side] = blank_like(pool, sum->own[side], UNIT_COUNT);
    for (size_t run = 0; run < sum->runs[side].count; run++) {
        bool begun = false;
        for (size_t i = 0; i < members->count; i++) {
            const struct subject *member = members->items[i];
            const struct change *part = &member->changes[figure];
            if (!member->in_run[side][run] || has_no_time(part, side, run))
                continue;
            sum->is_level |= part->is_level;
            add_part(sum, &sum->runs[side].values[run], part->runs[side].values[run], begun);
            if (sum->own[side].count > 0)
                add_part(sum, &sum->own[side].values[run], part->own[side].values[run], begun);
            begun = true;
        }
    }
}

struct subject *subjects_summed(struct pool *pool, const struct subject *model,
                                const struct list *old, const struct list *new)
{
    struct subject *sum = pool_alloc(pool, sizeof *sum);
    *sum = *model;
    sum->changes = pool_array(pool, sum->change_count, sizeof *sum->changes);
    for (size_t i = 0; i < sum->change_count; i++) {
        sum->changes[i] = model->changes[i];
        sum->changes[i].subject = sum;
    }
    for (int side = OLD; side < SIDES; side++) {
        const struct list *members = side == OLD ? old : new;
        sum->present[side] = false;
        sum->in_run[side] = pool_array(pool, subject_runs(model, side), sizeof(bool));
        for (size_t i = 0; i < members->count; i++) {
            const struct subject *member = members->items[i];
            sum->present[side] |= member->present[side];
            for (size_t run = 0; run < subject_runs(model, side); run++)
                sum->in_run[side][run] |= member->in_run[side][run];
        }
        for (size_t i = 0; i < sum->change_count; i++)
            sum_figure(pool, &sum->changes[i], i, side, members);
    }
    return sum;
}

static bool share_a_run(const struct list *subjects)
{
    for (int side = OLD; side < SIDES; side++) {
        for (size_t run = 0; run < subject_runs(subjects->items[0], side); run++) {
            size_t count = 0;
            for (size_t i = 0; i < subjects->count; i++)
                count += ((const struct subject *)subjects->items[i])->in_run[side][run];
            if (count > 1)
                return true;
        }
    }
    return false;
}

void join_aliases(struct pool *pool, struct list *subjects,
                  uint64_t (*likeness)(const struct subject *subject, const void *context),
                  const void *context)
{
    struct groups alike = {0};
    uint64_t *hashes = pool_array(pool, subjects->count, sizeof *hashes);
    for (size_t i = 0; i < subjects->count; i++) {
        struct subject *subject = subjects->items[i];
        if (!subject_is_in_every_run(subject, OLD) || !subject_is_in_every_run(subject, NEW))
            hashes[i] = likeness(subject, context);
        if (hashes[i])
            groups_add(pool, &alike, hashes[i], subject);
    }
    for (size_t i = 0; i < alike.all.count; i++) {
        struct list *group = alike.all.items[i];
        group->count = share_a_run(group) ? 1 : group->count;
    }
    size_t kept = 0;
    for (size_t i = 0; i < subjects->count; i++) {
        struct subject *subject = subjects->items[i];
        const struct list *group = index_find(&alike.by_hash, hashes[i], NULL, NULL);
        if (!group || group->count == 1)
            subjects->items[kept++] = subject;
        else if (subject == group->items[0])
            subjects->items[kept++] = subjects_summed(pool, subject, group, group);
    }
    subjects->count = kept;
}

static uint64_t by_spelling(const struct subject *subject, const void *context)
{
    (void)context;
    return hash_in_lower_case(subject->key);
}

void match_respelled(struct pool *pool, struct list *subjects)
{
    join_aliases(pool, subjects, by_spelling, NULL);
}
