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

static bool may_be_step(const struct profile_region *region, int64_t all_kernels, bool by_name)
{
    enum region_role role = region_role_of(region->name);
    int64_t kernels = region_kernels(region);
    return role == (by_name ? REGION_IS_STEP : REGION_IS_OTHER) && region->visits.count >= 2 &&
           kernels >= region->calls && kernels >= all_kernels / 10;
}

static bool is_better(const struct profile_region *a, const struct profile_region *b)
{
    return a->calls != b->calls ? a->calls > b->calls : a->path.count < b->path.count;
}

static const struct profile_region *choose(const struct list *regions, int64_t all_kernels,
                                           bool by_name)
{
    int64_t most = 0;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        if (may_be_step(region, all_kernels, by_name) && region_kernels(region) > most)
            most = region_kernels(region);
    }
    const struct profile_region *chosen = NULL;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        if (may_be_step(region, all_kernels, by_name) &&
            region_kernels(region) >= most - most / 10 && (!chosen || is_better(region, chosen)))
            chosen = region;
    }
    return chosen;
}

const struct profile_region *step_region(const struct list *regions, int64_t all_kernels)
{
    const struct profile_region *named = choose(regions, all_kernels, true);
    return named ? named : choose(regions, all_kernels, false);
}
