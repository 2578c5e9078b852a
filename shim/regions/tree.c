#include "regions/tree.h"

#include "core/hot.h"
#include "core/missed.h"
#include "core/private.h"
#include "core/recorder.h"
#include "regions/observe.h"
#include "regions/sampler.h"
#include "regions/tests.h"

struct region_key {
    const struct label *label;
    const struct label *domain;
    uint32_t parent;
    uint32_t kind;
};

static struct tree {
    struct intern_table by_key;
    struct id_map by_id;
    struct id_map ranges;
    uint32_t last_id;
    uint32_t range_count;
} tree;

HOT_DATA bool regions_in_use;
HOT_DATA struct shim_thread *latest_pushing_thread;

static struct region *region_make(struct region *parent, const struct region_key *key,
                                  bool is_first)
{
    uint32_t range = 0;
    if (key->kind == REGION_RANGE && !(range = id_take(&tree.range_count, MAX_RANGE_NAMES + 1)))
        return NULL;
    uint32_t id = id_take(&tree.last_id, REGION_MAX_COUNT);
    struct record_region *entry = id ? recorder_alloc(sizeof *entry) : NULL;
    struct region *region = entry ? private_alloc(sizeof *region) : NULL;
    if (!region)
        return NULL;
    entry->id = id;
    entry->parent = key->parent;
    entry->name = label_name_id(key->label);
    entry->family = key->label->family ? label_name_id(key->label->family) : 0;
    entry->domain = key->domain ? label_name_id(key->domain) : 0;
    entry->kind = key->kind;
    recorder_publish(entry, RECORD_REGION, offsetof(struct record_region, peak_bytes));

    *region = (struct region){.entry = entry,
                              .parent = parent,
                              .label = key->label,
                              .domain = key->domain,
                              .id = id,
                              .depth = parent ? parent->depth + 1 : 1,
                              .range = range,
                              .is_first = is_first && key->label->sort == NAME_FOLDABLE};
    region->role = region_role_of(key->label->text);
    region->roles_inside = region->role | (parent ? parent->roles_inside : 0);
    region->likeness = region_likeness_of(key->label->text);
    region->test = parent ? parent->test : tests_note(region);
    bool has_new_domain = key->domain && label_is_first_used(key->domain);
    region->is_novel = region->is_first || has_new_domain || (parent && parent->is_novel);
    region->is_crowd = key->label->sort == NAME_OF_CROWD || (parent && parent->is_crowd) ||
                       (key->domain && key->domain->sort == NAME_OF_CROWD);
    if (region->is_novel)
        crowd_count_region();
    if (!id_map_set(&tree.by_id, id, region) || (range && !id_map_set(&tree.ranges, range, region)))
        return NULL;
    __atomic_store_n(&regions_in_use, true, __ATOMIC_RELAXED);
    sampler_start_once();
    /* The loser of a race leaves an entry that nothing counts in, and that no report shows. */
    return intern_add(&tree.by_key, key, sizeof *key, region);
}

/* A predicted push looks no label up, so only its place shows that it happened. */
static bool came_back(const struct region *region, uint64_t since_ticks)
{
    for (struct shim_thread *other = pushing_threads(); other; other = other->regions.next_listed) {
        const struct place *place = id_map_get(&other->regions.places, region->id);
        if (place && __atomic_load_n(&place->visit.start_ticks, __ATOMIC_RELAXED) > since_ticks)
            return true;
    }
    return __atomic_load_n(&region->label->came_back, __ATOMIC_RELAXED);
}

/* Whether nearly all the names that have rows were used again after others began to be refused. */
static bool names_are_steady(void)
{
    uint64_t since_ticks = crowd_refusing_since();
    uint32_t steady = 0, gone = 0;
    for (uint32_t id = region_last_id(); id > 0 && gone < CROWD_FREE_NAMES / 8; id--) {
        const struct region *region = region_by_id(id);
        if (region && region->is_first)
            *(came_back(region, since_ticks) ? &steady : &gone) += 1;
    }
    return gone < CROWD_FREE_NAMES / 8 && steady + gone >= CROWD_FREE_NAMES;
}

void region_miss_beyond_limit(void)
{
    missed_add(RECORD_MISSED_COUNTS, "visits to regions beyond the limit on their number", 1);
}

struct region *region_child(struct region *parent, const struct label *label,
                            const struct label *domain, enum region_kind kind)
{
    if (parent && parent->depth == REGION_MAX_DEPTH) {
        missed_add(RECORD_MISSED_COUNTS, "regions nested more than 128 deep", 1);
        return NULL;
    }
    if (label->sort == NAME_OF_CROWD && crowd_review_is_due() && names_are_steady())
        crowd_widen();
    bool is_first = label_is_first_used(label);
    struct region_key key = {label, domain, parent ? parent->id : 0, kind};
    struct region *region = intern_find(&tree.by_key, &key, sizeof key);
    if (!region && !(region = region_make(parent, &key, is_first)))
        region_miss_beyond_limit();
    return region;
}

struct region *region_by_id(uint32_t id)
{
    return id < REGION_MAX_COUNT ? id_map_get(&tree.by_id, id) : NULL;
}

uint32_t region_last_id(void)
{
    return __atomic_load_n(&tree.last_id, __ATOMIC_RELAXED);
}

struct region *region_range_at(uint32_t index)
{
    return id_map_get(&tree.ranges, index);
}

uint32_t region_range_count(void)
{
    return __atomic_load_n(&tree.range_count, __ATOMIC_RELAXED);
}

static struct place *place_make_under(struct shim_thread *thread, struct place *parent,
                                      struct region *region)
{
    struct record_region_tally *tally = recorder_alloc(sizeof *tally);
    struct place *place = tally ? private_alloc(sizeof *place) : NULL;
    if (!place)
        return NULL;
    tally->region = region->id;
    tally->thread = thread->record->index;
    recorder_publish(tally, RECORD_REGION_TALLY, offsetof(struct record_region_tally, setup_ns));

    *place = (struct place){.parent = parent,
                            .text = region->label->text,
                            .domain = region->domain,
                            .entry = region->entry,
                            .id = region->id,
                            .opens_window = region->label->opens_window,
                            .match = region->label->match,
                            .is_crowd = region->is_crowd,
                            .tally = tally,
                            .region = region};
    for (const struct place *above = parent; above; above = above->parent)
        place->level += above->domain == place->domain;
    return id_map_set(&thread->regions.places, region->id, place) ? place : NULL;
}

/* Makes the missing places from the outermost down, with no recursion: the stack may be small. */
struct place *place_make(struct shim_thread *thread, struct region *region)
{
    for (;;) {
        struct region *outermost = region;
        struct place *parent = NULL;
        while (outermost->parent &&
               !(parent = id_map_get(&thread->regions.places, outermost->parent->id)))
            outermost = outermost->parent;
        struct place *place = place_make_under(thread, parent, outermost);
        if (!place || outermost == region)
            return place;
    }
}

struct place *place_below(struct shim_thread *thread, const struct label *label,
                          const struct label *domain, enum region_kind kind)
{
    struct place *current = thread->regions.current;
    return place_at(thread, region_child(current ? current->region : NULL, label, domain, kind));
}

void pushing_threads_add(struct shim_thread *thread)
{
    struct regions_thread *own = &thread->regions;
    if (own->is_listed)
        return;
    own->is_listed = true;
    own->next_listed = pushing_threads();
    /* Release: the link is set before the thread can be reached. */
    while (!__atomic_compare_exchange_n(&latest_pushing_thread, &own->next_listed, thread, true,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
}

struct region *region_around(struct shim_thread *thread)
{
    struct place *place = thread->regions.current;
    for (struct shim_thread *other = pushing_threads(); other && !place;
         other = other->regions.next_listed)
        place = place_of_thread(other);
    return place ? place->region : NULL;
}

void tree_after_fork(void)
{
    tree = (struct tree){0};
    regions_in_use = false;
    latest_pushing_thread = NULL;
}
