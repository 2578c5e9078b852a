#include "report/merge/regions/steps.h"

#include "report/labels/labels.h"

/* Sums over the threads that ran the step. */
struct cycle_sums {
    double count;
    double ns;
    double wait_ns;
    double lead_ns;
};

static void add_cycles(struct cycle_sums *sums, const struct record *record,
                       const struct record_region_tally *tally)
{
    struct record_visit_end first = tally->first_end, latest = tally->latest_end;
    if (!first.reading || !latest.reading || latest.wait_ns < first.wait_ns)
        return;
    /* The latest visit is not among `visits` yet, and stands for the first, which ends no cycle. */
    sums->count += (double)tally->visits.count;
    sums->ns += (double)record_ticks_to_ns(window_ticks_between(first.reading, latest.reading),
                                           record->header->clock.ns_per_tick_q32);
    sums->wait_ns += (double)(latest.wait_ns - first.wait_ns);
    sums->lead_ns += (double)tally->lead_ns;
}

static int64_t mean_up_to(double total_ns, double count, int64_t most_ns)
{
    return total_ns / count < (double)most_ns ? (int64_t)(total_ns / count) : most_ns;
}

static void read_cycles(struct profile_step *step, const struct record *record,
                        const struct record_region *entry)
{
    struct list tallies =
        record_entries(record, RECORD_REGION_TALLY, sizeof(struct record_region_tally));
    struct cycle_sums sums = {0};
    for (size_t i = 0; i < tallies.count; i++)
        if (((const struct record_region_tally *)tallies.items[i])->region == entry->id)
            add_cycles(&sums, record, tallies.items[i]);
    if (sums.count == 0)
        return;
    step->cycle_ns = mean_up_to(sums.ns, sums.count, INT64_MAX);
    step->wait_ns = mean_up_to(sums.wait_ns, sums.count, step->cycle_ns);
    /* It is 0 where only other threads launch. */
    if (sums.lead_ns > 0)
        step->lead_ns = mean_up_to(sums.lead_ns, sums.count, step->cycle_ns - step->wait_ns);
}

void merge_step(struct profile *profile, const struct record *record,
                const struct region_tree *tree, struct profile_process *process)
{
    struct list regions = {0};
    for (size_t i = 0; i < tree->in_order.count; i++)
        list_append(record->pool, &regions,
                    &((struct region_node *)tree->in_order.items[i])->region);
    const struct profile_region *region = step_region(&regions, process->launches);
    if (!region)
        return;
    struct profile_step *step = process->step = shape_new(profile->pool, &step_shape);
    step->region = pool_text(profile->pool, path_label(record->pool, &region->path));
    step->launches = region_kernels(region);
    shape_merge(profile->pool, &duration_shape, &step->visits, &region->visits);
    for (size_t i = 0; i < tree->in_order.count; i++) {
        const struct region_node *node = tree->in_order.items[i];
        if (&node->region == region)
            read_cycles(step, record, &node->entry);
    }
}
