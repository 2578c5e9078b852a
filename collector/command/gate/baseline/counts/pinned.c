#include "command/gate/baseline/counts/pinned.h"

#include <math.h>
#include <string.h>

/* With fewer, a loader may have been ahead by all: each of 16 workers fetches two batches. */
enum { COPIES_TO_SHOW_A_LEAK = 33 };

/* A run's pinned memory, in blocks. */
struct pinning {
    double made;
    double held; /* at the peak, with those from before the window */
    double copies;
    bool depends_on_timing;
};

/* A lone thread's pool depends on timing too, if it asks the GPU which blocks are free. */
static bool asks_the_gpu(const struct profile_cuda *cuda)
{
    for (size_t i = 0; i < cuda->calls.count; i++) {
        const char *name = ((const struct profile_call *)cuda->calls.items[i])->name;
        if (compare_texts(name, "cuEventQuery") == 0 || compare_texts(name, "cuStreamQuery") == 0)
            return true;
    }
    return false;
}

static struct pinning pinning_in(const struct profile_run *run)
{
    const struct profile_pinned *pinned = &run->cuda.pinned;
    struct pinning pinning = {
        .made = profile_or_zero(pinned->allocs),
        .depends_on_timing =
            pinned->threads != 1 || pinned->peak_is_sum || asks_the_gpu(&run->cuda),
    };
    if (pinned->alloc_bytes > 0)
        pinning.held =
            pinning.made * profile_or_zero(pinned->peak_bytes) / (double)pinned->alloc_bytes;
    /* The direction that moves more: the other may only read a loss now and then. */
    const struct profile_copy_share *in = &run->cuda.copies[COPY_H2D].pinned;
    const struct profile_copy_share *out = &run->cuda.copies[COPY_D2H].pinned;
    pinning.copies = profile_or_zero((in->bytes >= out->bytes ? in : out)->count);
    return pinning;
}

/* It holds a block for every copy, and went on pinning in the window. */
static bool never_reuses(struct pinning pinning)
{
    return pinning.copies >= COPIES_TO_SHOW_A_LEAK && pinning.held >= pinning.copies &&
           2 * pinning.made >= pinning.copies;
}

/* To empty the pool takes a blocking free for each block that it happens to hold. */
static void take_frees_out(const struct side sides[SIDES], struct change *syncs)
{
    for (int side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].runs.count; i++) {
            const struct profile_run *run = sides[side].runs.items[i];
            double *value = &syncs->runs[side].values[i];
            *value -= fmin(*value, profile_or_zero(run->cuda.pinned.frees));
        }
}

void pinned_align(struct aside *aside, const struct side sides[SIDES], const struct subject *job,
                  bool is_rearranged)
{
    struct spread made = spread_of_runs(subject_change(job, "pinned.allocs")->runs);
    bool leaks = true, pins_afresh = true, is_pool = false;
    for (size_t i = 0; i < sides[NEW].runs.count; i++) {
        const struct profile_run *run = sides[NEW].runs.items[i];
        struct pinning pinning = pinning_in(run);
        /* The same one or two blocks, only larger, are no pool that got deeper. */
        bool is_fixed = spread_is_flat(made) && pinning.made > 0 && pinning.held <= 2;
        is_pool |= pinning.depends_on_timing && pinning.copies > 0 && !is_fixed;
        leaks &= never_reuses(pinning);
        pins_afresh &= pinning.made - made.most[OLD] > ceil(pinning.held);
    }
    for (size_t i = 0; i < sides[OLD].runs.count; i++)
        leaks &= !never_reuses(pinning_in(sides[OLD].runs.items[i]));

    if (is_pool || is_rearranged)
        take_frees_out(sides, subject_change(job, "implicit_syncs"));
    for (size_t i = 0; i < job->change_count && is_pool; i++) {
        struct change *change = &job->changes[i];
        const char *name = change->watched->name;
        if (strncmp(name, "pinned.", strlen("pinned.")) != 0)
            continue;
        struct spread spread = spread_of_runs(change->runs);
        bool is_certain = leaks || (pins_afresh && strstr(name, "alloc"));
        if (is_certain && spread.least[NEW] > spread.most[OLD])
            change_settle(change, spread.most[OLD], spread.least[NEW]);
        else
            aside_put(aside, change, EXCUSE_PREFETCH);
    }
}
