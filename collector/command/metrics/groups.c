#include "command/metrics/groups.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "command/metrics/labels.h"
#include "command/metrics/places.h"

/* A subject is hot if it has this part of its program's rise, and that is no trifle. */
enum { HOT_PARTS = 20, HOT_COUNT = 100, HOT_NS = 100 * 1000 * 1000 };

struct entry {
    struct metric_name name;
    bool is_living;
    int64_t values[];
};

/* The entries of one kind, program and GPU. */
struct crowd {
    uint64_t key;
    int64_t uid;
    int64_t weight;
    int64_t least_named; /* the smallest total of its subjects that have a place */
    struct list unnamed; /* of struct entry, one for each subject with no place */
    struct entry *rest;  /* all that has no subject, or finds no place for it */
};

struct settling {
    struct metric_groups *groups;
    struct pool *pool;
    int64_t now_s;
    struct list crowds;
    struct index crowds_by_key, by_labels;
    struct metric_places places;
};

struct metric_subject *metric_subject(struct pool *pool, const char *const texts[SUBJECT_LABELS])
{
    struct metric_subject *subject = pool_alloc(pool, sizeof *subject);
    for (size_t i = 0; i < SUBJECT_LABELS; i++) {
        subject->texts[i] = pool_text(pool, texts[i]);
        subject->hash = hash_text(subject->hash, texts[i] ? texts[i] : "");
    }
    return subject;
}

static void make_null(int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = PROFILE_NULL;
}

struct group *metric_groups_add(struct metric_groups *groups, enum group_kind kind, uint64_t key)
{
    size_t width = group_specs[kind].width;
    struct group *group = pool_alloc(groups->pool, sizeof *group);
    int64_t *values = pool_array(groups->pool, 2 * width, sizeof *values);
    *group = (struct group){.key = key, .kind = kind, .values = values, .owed = values + width};
    make_null(values, width);
    list_append(groups->pool, &groups->all, group);
    index_add(groups->pool, &groups->by_key, key, group);
    return group;
}

static struct entry *new_entry(struct pool *pool, struct metric_name name)
{
    size_t width = group_specs[name.kind].width;
    struct entry *entry = pool_alloc(pool, sizeof *entry + width * sizeof *entry->values);
    entry->name = name;
    make_null(entry->values, width);
    return entry;
}

int64_t *metric_groups_enter(struct metric_groups *groups, struct metric_name name, bool is_living)
{
    struct entry *entry = new_entry(groups->pool, name);
    entry->is_living = is_living;
    list_append(groups->pool, &groups->entries, entry);
    return entry->values;
}

int64_t value_joined(enum value_rule rule, int64_t a, int64_t b)
{
    if (a == PROFILE_NULL || b == PROFILE_NULL || rule == VALUE_COUNTER || rule == VALUE_SUM)
        return profile_sum(a, b);
    return rule == VALUE_LEAST ? lower(a, b) : higher(a, b);
}

static void join_entries(struct entry *into, const struct entry *from)
{
    enum group_kind kind = from->name.kind;
    for (size_t i = 0; i < group_specs[kind].width; i++)
        into->values[i] =
            value_joined(family_of_value(kind, i)->rule, into->values[i], from->values[i]);
    into->is_living |= from->is_living;
}

static bool has_rise(const struct entry *entry)
{
    for (size_t i = 0; i < group_specs[entry->name.kind].width; i++)
        if (entry->values[i] > 0 && family_of_value(entry->name.kind, i)->rule == VALUE_COUNTER)
            return true;
    return false;
}

static enum place_claim claim_of(const struct entry *entry)
{
    const struct group_spec *spec = &group_specs[entry->name.kind];
    if (has_rise(entry))
        return CLAIM_USED;
    if (spec->is_optional || (spec->subject_keys[0] && spec->families->rule == VALUE_COUNTER))
        return CLAIM_AHEAD;
    return entry->is_living ? CLAIM_USED : CLAIM_PAST;
}

static int64_t weight_of(const struct entry *entry)
{
    return higher(entry->values[0], 0);
}

static void give(struct settling *settling, struct group *group, const struct entry *entry)
{
    if (entry->is_living || has_rise(entry))
        group->used_s = settling->now_s;
    for (size_t i = 0; i < group_specs[group->kind].width; i++) {
        enum value_rule rule = family_of_value(group->kind, i)->rule;
        int64_t amount = entry->values[i];
        if (amount != PROFILE_NULL && rule == VALUE_COUNTER) {
            amount = higher(profile_sum(amount, -group->owed[i]), -INT64_MAX);
            group->owed[i] = amount < 0 ? -amount : 0;
        }
        if (amount != PROFILE_NULL)
            group->values[i] = value_joined(rule, group->values[i], higher(amount, 0));
    }
}

static uint64_t key_of(const struct metric_name *name, enum group_level level)
{
    struct metric_owner *owner = name->owner;
    uint64_t key = hash_number(hash_number(0, name->kind + 1U), level);
    if (level == LEVEL_ALL)
        return key;
    if (!owner->hash)
        owner->hash = hash_text(hash_text(0, owner->user), owner->program);
    key = level == LEVEL_USER ? hash_text(key, owner->user) : hash_number(key, owner->hash);
    if (group_specs[name->kind].has_gpu)
        key = hash_text(key, name->gpu->label);
    return level == LEVEL_SUBJECT ? hash_number(key, name->subject->hash) : key;
}

/* A user can choose a name whose key is another user's. */
static bool is_owned_by(const void *item, const void *owner)
{
    const struct group *group = item;
    return group->level == LEVEL_ALL || group->uid == ((const struct metric_owner *)owner)->uid;
}

static bool is_crowd_of(const void *crowd, const void *owner)
{
    return ((const struct crowd *)crowd)->uid == ((const struct metric_owner *)owner)->uid;
}

static struct crowd *crowd_of(struct settling *settling, const struct entry *entry)
{
    uint64_t key = key_of(&entry->name, LEVEL_PROGRAM);
    struct crowd *crowd = index_find(&settling->crowds_by_key, key, is_crowd_of, entry->name.owner);
    if (!crowd) {
        crowd = pool_alloc(settling->pool, sizeof *crowd);
        *crowd = (struct crowd){key, entry->name.owner->uid, .least_named = INT64_MAX};
        index_add(settling->pool, &settling->crowds_by_key, key, crowd);
        list_append(settling->pool, &settling->crowds, crowd);
    }
    return crowd;
}

static void add_to_rest(struct crowd *crowd, struct entry *entry)
{
    if (crowd->rest)
        join_entries(crowd->rest, entry);
    else
        crowd->rest = entry;
}

/* Gives the entry to its own group, or else keeps it with those that are like it. */
static void sort_entry(struct settling *settling, struct entry *entry)
{
    struct crowd *crowd = crowd_of(settling, entry);
    crowd->weight = profile_sum(crowd->weight, weight_of(entry));
    uint64_t key = entry->name.subject ? key_of(&entry->name, LEVEL_SUBJECT) : crowd->key;
    struct group *group =
        index_find(&settling->groups->by_key, key, is_owned_by, entry->name.owner);
    if (group && group->labels) {
        give(settling, group, entry);
    } else if (!entry->name.subject) {
        add_to_rest(crowd, entry);
    } else {
        struct entry *same = index_find(&crowd->unnamed.by_key, key, NULL, NULL);
        if (same) {
            join_entries(same, entry);
        } else {
            index_add(settling->pool, &crowd->unnamed.by_key, key, entry);
            list_append(settling->pool, &crowd->unnamed, entry);
        }
    }
}

/*
 * Names that are cut or spelled out may read alike. Labels belong to the first group that had them,
 * even while it is retired, and a later one gets some digits of its key.
 */
static void give_labels(struct settling *settling, struct group *group,
                        const struct metric_name *name)
{
    for (uint64_t suffix = 0;; suffix = hash_number(suffix + 1, group->key)) {
        group->labels = metric_labels(settling->pool, name, group->level, suffix);
        group->labels_hash = hash_text(group->kind, group->labels);
        struct group *owner = index_find(&settling->by_labels, group->labels_hash, NULL, NULL);
        if (!owner)
            index_add(settling->pool, &settling->by_labels, group->labels_hash, group);
        if (!owner || owner == group)
            return;
    }
}

/* NULL if it can have no place at this level. */
static struct group *find_place(struct settling *settling, const struct entry *entry,
                                enum group_level level, enum place_claim claim)
{
    const struct metric_name *name = &entry->name;
    struct group wanted = {key_of(name, level), key_of(name, LEVEL_PROGRAM), name->kind, level,
                           .uid = name->owner->uid};
    struct group *group =
        index_find(&settling->groups->by_key, wanted.key, is_owned_by, name->owner);
    if (group && group->labels)
        return group;
    if (!places_make_room(&settling->places, &wanted, claim))
        return NULL;
    places_take(&settling->places, &wanted, group != NULL);
    if (!group) {
        group = metric_groups_add(settling->groups, name->kind, wanted.key);
        group->is_new = true;
    }
    group->program_key = wanted.program_key;
    group->level = level;
    group->uid = wanted.uid;
    group->used_s = settling->now_s;
    give_labels(settling, group, name);
    return group;
}

static bool is_hot(const struct crowd *crowd, const struct entry *entry)
{
    bool is_time = group_specs[entry->name.kind].families->form == FORM_SECONDS;
    int64_t weight = weight_of(entry);
    return weight > crowd->weight / HOT_PARTS &&
           (weight > crowd->least_named || weight >= (is_time ? HOT_NS : HOT_COUNT));
}

static struct entry *take_heaviest(struct list *entries)
{
    size_t best = 0;
    for (size_t i = 1; i < entries->count; i++)
        if (weight_of(entries->items[i]) > weight_of(entries->items[best]))
            best = i;
    struct entry *entry = entries->items[best];
    entries->items[best] = entries->items[--entries->count];
    return entry;
}

static void place_crowd(struct settling *settling, struct crowd *crowd)
{
    while (crowd->unnamed.count > 0) {
        struct entry *entry = take_heaviest(&crowd->unnamed);
        enum place_claim claim = is_hot(crowd, entry) ? CLAIM_HOT : claim_of(entry);
        struct group *group = find_place(settling, entry, LEVEL_SUBJECT, claim);
        if (!group) {
            add_to_rest(crowd, entry);
            break;
        }
        give(settling, group, entry);
    }
    for (size_t i = 0; i < crowd->unnamed.count; i++)
        add_to_rest(crowd, crowd->unnamed.items[i]);
    if (!crowd->rest)
        return;
    enum place_claim claim = claim_of(crowd->rest);
    struct group *group = find_place(settling, crowd->rest, LEVEL_PROGRAM, claim);
    for (enum group_level level = LEVEL_USER; !group && claim != CLAIM_AHEAD; level++)
        group = find_place(settling, crowd->rest, level, claim);
    if (group)
        give(settling, group, crowd->rest);
}

static void forget_gauges(struct group *group)
{
    for (size_t i = 0; i < group_specs[group->kind].width; i++) {
        enum value_rule rule = family_of_value(group->kind, i)->rule;
        if (rule >= VALUE_SUM && group->values[i] != PROFILE_NULL)
            group->values[i] = rule == VALUE_LEAST ? PROFILE_NULL : 0;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct crowd *a = left, *b = right;
    return larger_first(a->weight, b->weight);
}

static void note_group(struct settling *settling, struct group *group)
{
    index_add(settling->pool, &settling->by_labels, group->labels_hash, group);
    struct crowd *crowd = index_find(&settling->crowds_by_key, group->program_key, NULL, NULL);
    if (crowd && group->labels && group->level == LEVEL_SUBJECT)
        crowd->least_named = lower(crowd->least_named, higher(group->values[0], 0));
}

void metric_groups_settle(struct metric_groups *groups, int64_t now_s)
{
    struct settling settling = {groups, groups->pool, .now_s = now_s};
    for (size_t i = 0; i < groups->all.count; i++)
        forget_gauges(groups->all.items[i]);
    for (size_t i = 0; i < groups->entries.count; i++)
        sort_entry(&settling, groups->entries.items[i]);
    groups->entries.count = 0;
    for (size_t i = 0; i < groups->all.count; i++)
        note_group(&settling, groups->all.items[i]);
    settling.places = places_count(groups, now_s);
    list_sort(groups->pool, &settling.crowds, heaviest_first);
    for (size_t i = 0; i < settling.crowds.count; i++)
        place_crowd(&settling, settling.crowds.items[i]);
}
