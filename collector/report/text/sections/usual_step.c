/* The sentence on what a step of the main loop takes. */
#include "base/region_roles.h"
#include "report/text/sections/sections.h"

/* "1 sync", "183.8 launches". */
static const char *in_each(struct pool *pool, int64_t total, int64_t calls, const char *one,
                           const char *many)
{
    if (total % calls == 0 || total / calls >= 1000)
        return format_counted(pool, total / calls + (total % calls > calls / 2), one, many);
    double mean = (double)total / (double)calls;
    if (mean < 0.01)
        return format_strings(pool, "under 0.01 %s", many);
    return format_strings(pool, "%s %s", format_real(pool, mean, mean < 1 ? 2 : 1), many);
}

static const char *work_of_a_step(struct pool *pool, const struct profile_region *region)
{
    const struct profile_work *own = &region->work, *others = &region->other_threads;
    int64_t replayed = profile_sum(own->replayed_launches, others->replayed_launches);
    const char *launches = in_each(pool, profile_sum(own->launches, others->launches),
                                   region->calls, "launch", "launches");
    if (replayed > 0)
        launches = format_strings(pool, "%s, %s from graphs", launches,
                                  in_each(pool, replayed, region->calls, "kernel", "kernels"));
    return format_strings(
        pool, "%s and %s", launches,
        in_each(pool, profile_sum(own->syncs, others->syncs), region->calls, "sync", "syncs"));
}

/* The processes whose step is this region, and their mean cycle; 0 if none has one. */
struct steppers {
    int64_t count;
    int64_t steps;
    double cycle_ns;
};

static struct steppers steppers_of(const struct document *document, const char *path)
{
    const struct list *processes = &document->profile->job.processes;
    struct steppers steppers = {0};
    double cycles = 0, total_ns = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const struct profile_process *process = processes->items[i];
        const struct profile_step *step = process->step;
        if (!step || compare_texts(step->region, path) != 0)
            continue;
        steppers.count = profile_sum(steppers.count, processes_in_row(process));
        steppers.steps = profile_sum(steppers.steps, step->visits.count);
        double own_cycles = (double)step_cycles(step, processes_in_row(process));
        cycles += own_cycles;
        total_ns += own_cycles * (double)step->cycle_ns;
    }
    steppers.cycle_ns = cycles > 0 ? total_ns / cycles : 0;
    return steppers;
}

/* With little of the work, a kind of step such as "eval_step" must not pass for the job's. */
static bool is_called_a_step(const struct profile_region *region, bool has_most)
{
    for (const char *at = region->name; *at; at++)
        if (option_starts_with(at, "step") || option_starts_with(at, "iter"))
            return (has_most || at == region->name) &&
                   region_role_of(region->name) == REGION_IS_STEP;
    return false;
}

void describe_usual_step(struct document *document)
{
    struct pool *pool = document->pool;
    const struct profile_totals *totals = &document->profile->cuda.totals;
    int64_t kernels = profile_sum(totals->launches, totals->replayed_launches);
    const struct profile_region *region =
        step_region(&document->profile->annotations.regions, kernels);
    if (!region || region->calls <= 0)
        return;
    /* One that is not named as a step must hold most of the work to stand for the job. */
    bool has_most = region_kernels(region) >= kernels / 2;
    if (!has_most && region_role_of(region->name) != REGION_IS_STEP)
        return;
    bool is_step = is_called_a_step(region, has_most);
    struct steppers steppers = steppers_of(document, path_label(pool, &region->path));
    const char *name = display_cut(pool, display_safe(pool, region->name), 40, CUT_MIDDLE);
    const char *count = format_counted(pool, region->visits.count, is_step ? "step" : "call",
                                       is_step ? "steps" : "calls");
    if (steppers.count > 1 && steppers.steps == region->visits.count)
        count =
            format_strings(pool, "%s in %s processes", count, format_count(pool, steppers.count));
    /* Without a wait, the GPU may do the step's work long after it has ended. */
    bool waits = region->work.syncs > 0 || region->work.implicit_syncs > 0;
    const char *sentence =
        format_strings(pool, "%s took %s%s (%s; p99 %s), with %s.",
                       is_step ? "A step" : format_strings(pool, "A call of \"%s\"", name),
                       format_ns(pool, region->visits.p50_ns), waits ? "" : " on the host", count,
                       format_ns(pool, region->visits.p99_ns), work_of_a_step(pool, region));
    list_append(pool, &document->headlines, (void *)sentence);
    if (steppers.cycle_ns > 1.25 * (double)region->visits.p50_ns && steppers.cycle_ns < 0x1p62)
        document_remark(document,
                        format_strings(pool, "One %s followed another every %s on average.",
                                       is_step ? "step" : "call",
                                       format_ns(pool, (int64_t)steppers.cycle_ns)));
}
