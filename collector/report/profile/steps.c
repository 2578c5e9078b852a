#include "report/profile/steps.h"

#include "base/region_roles.h"

#define AT(member) #member, offsetof(struct profile_step, member)
static const struct field step_fields[] = {
    {AT(region), FIELD_TEXT, .doc = "The path of the region that is its step."},
    {AT(launches), FIELD_COUNT, .doc = "Kernels in all steps, on any thread, direct and replayed."},
    {AT(visits), FIELD_OBJECT, .shape = &duration_shape, .doc = "The steps that ended."},
    {AT(cycle_ns), FIELD_NS, .nullable = true, .merge = MERGE_MAX,
     .doc = "The mean time from the end of one step to the end of the next."},
    {AT(wait_ns), FIELD_NS, .nullable = true, .merge = MERGE_MAX,
     .doc = "The part of cycle_ns that the step's thread spent in syncs and copies."},
    {AT(lead_ns), FIELD_NS, .nullable = true, .merge = MERGE_MAX,
     .doc = "The part of cycle_ns before the step's first launch, less syncs and copies."},
    {0},
};
#undef AT
const struct shape step_shape = {"step", sizeof(struct profile_step), step_fields, NULL};

static int64_t kernels_in(const struct profile_work *work)
{
    return profile_sum(work->launches, work->replayed_launches);
}

int64_t region_kernels(const struct profile_region *region)
{
    return profile_sum(kernels_in(&region->work), kernels_in(&region->other_threads));
}

struct step_search {
    const struct list *regions;
    int64_t all_kernels;
    enum region_role role;
    const struct profile_region *to_beat; /* or NULL */
};

/* Another loop with more of the work, as "train_batch" is beside "eval_step". */
static bool beats(const struct profile_region *region, const struct profile_region *named,
                  int64_t all_kernels)
{
    enum { CALLS_OF_A_LOOP = 8 };
    int64_t kernels = region_kernels(region), theirs = region_kernels(named);
    bool may_be_around = region_is_inside(named, region) || kernels > all_kernels - theirs;
    return region->calls >= CALLS_OF_A_LOOP && kernels > theirs && !may_be_around;
}

static bool may_be_step(const struct step_search *search, const struct profile_region *region)
{
    int64_t kernels = region_kernels(region);
    return region->visits.count >= 2 && kernels >= region->calls &&
           kernels >= search->all_kernels / 10 && region_role_of(region->name) == search->role &&
           (!search->to_beat || beats(region, search->to_beat, search->all_kernels));
}

static bool is_better(const struct profile_region *a, const struct profile_region *b)
{
    return a->calls != b->calls ? a->calls > b->calls : a->path.count < b->path.count;
}

static const struct profile_region *choose(const struct step_search *search)
{
    const struct list *regions = search->regions;
    int64_t most = 0;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        if (may_be_step(search, region) && region_kernels(region) > most)
            most = region_kernels(region);
    }
    const struct profile_region *chosen = NULL;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        if (may_be_step(search, region) && region_kernels(region) >= most - most / 10 &&
            (!chosen || is_better(region, chosen)))
            chosen = region;
    }
    return chosen;
}

const struct profile_region *step_region(const struct list *regions, int64_t all_kernels)
{
    const struct profile_region *named =
        choose(&(struct step_search){regions, all_kernels, REGION_IS_STEP, NULL});
    const struct profile_region *other =
        choose(&(struct step_search){regions, all_kernels, REGION_IS_OTHER, named});
    return other ? other : named;
}
