#include "report/merge/sites/counts.h"

#include "record/cuda.h"
#include "record/regions.h"

enum site_figure { SITE_COUNT, SITE_BYTES, SITE_NS, SITE_FIGURES };

static uint64_t *figure_in(struct record_stack *stack, enum site_figure figure)
{
    return figure == SITE_COUNT   ? &stack->count
           : figure == SITE_BYTES ? &stack->bytes
                                  : &stack->total_ns;
}

static bool is_of_use(uint32_t kind, enum stack_use use)
{
    return use == STACK_SYNC ? kind == WORK_SYNC
                             : kind >= WORK_COPY && kind < WORK_KINDS && kind & COPY_PAGEABLE;
}

static void read_totals(const struct record *record, enum stack_use use, uint64_t *totals)
{
    struct list entries = record_entries(record, RECORD_CUDA_WORK, sizeof(struct record_cuda_work));
    for (size_t i = 0; i < entries.count; i++) {
        const struct record_cuda_work *work = entries.items[i];
        if (!is_of_use(work->kind, use))
            continue;
        totals[SITE_COUNT] += work->count;
        totals[SITE_BYTES] += work->bytes;
        totals[SITE_NS] += work->host.total_ns;
    }
}

/* A count cannot be less than the calls that were seen. */
static uint64_t least_of(const struct record_stack *stack, enum site_figure figure)
{
    return figure == SITE_COUNT ? stack->samples : 0;
}

/* Makes the figures add up to `total`, in proportion to what is uncertain in each. */
static void apportion(const struct list *stacks, enum site_figure figure, uint64_t total)
{
    unsigned __int128 uncertain = 0, all = 0;
    for (size_t i = 0; i < stacks->count; i++) {
        uint64_t value = *figure_in(stacks->items[i], figure);
        uint64_t least = least_of(stacks->items[i], figure);
        total -= least < total ? least : total;
        uncertain += value > least ? value - least : 0;
        all += value;
    }
    bool is_any_uncertain = uncertain > 0;
    double weights = (double)(is_any_uncertain ? uncertain : all);
    /* With nothing to go by, the first takes all. */
    if (weights == 0 && stacks->count)
        *figure_in(stacks->items[0], figure) = total;
    for (size_t i = 0; i < stacks->count && weights > 0; i++) {
        uint64_t *value = figure_in(stacks->items[i], figure);
        uint64_t least = least_of(stacks->items[i], figure);
        double weight = (double)(!is_any_uncertain ? *value : *value > least ? *value - least : 0);
        /* A share of what is left, so that the last makes up for all rounding. */
        double share = (double)total * (weight / weights);
        uint64_t part = share < (double)total ? (uint64_t)(share + 0.5) : total;
        *value = least + part;
        total -= part;
        weights -= weight;
    }
}

/*
 * The calls that had no backtrace go to the stacks that samples stand for, or else to any. After a
 * reset there may be none, and then they go to the one with no frames, which flagged them.
 */
static void settle(const struct record *record, const struct python_reader *python,
                   const struct list *stacks, enum stack_use use)
{
    struct list native = {0}, weighted = {0};
    struct record_stack *flagged = NULL;
    uint64_t totals[SITE_FIGURES] = {0};
    for (size_t i = 0; i < stacks->count; i++) {
        struct record_stack *stack = stacks->items[i];
        if (stack->use == use && stack->is_estimate)
            flagged = stack;
        if (stack->use != use || !stack->samples || python_line_of_stack(python, stack->id))
            continue;
        list_append(record->pool, &native, stack);
        if (stack->is_estimate && stack->count > stack->samples)
            list_append(record->pool, &weighted, stack);
    }
    if (!flagged)
        return;
    if (!native.count)
        list_append(record->pool, &native, flagged);
    read_totals(record, use, totals);
    const struct list *open = weighted.count ? &weighted : &native;
    for (enum site_figure figure = 0; figure < SITE_FIGURES; figure++) {
        uint64_t settled = 0;
        for (size_t i = 0; i < stacks->count; i++)
            if (((struct record_stack *)stacks->items[i])->use == use)
                settled += *figure_in(stacks->items[i], figure);
        for (size_t i = 0; i < open->count; i++)
            settled -= *figure_in(open->items[i], figure);
        apportion(open, figure, totals[figure] > settled ? totals[figure] - settled : 0);
    }
    for (size_t i = 0; i < native.count; i++)
        ((struct record_stack *)native.items[i])->is_estimate = true;
}

struct list counted_stacks(const struct record *record, const struct python_reader *python)
{
    struct list entries = record_entries(record, RECORD_STACK, sizeof(struct record_stack));
    struct record_stack *copies = pool_array(record->pool, entries.count, sizeof *copies);
    struct list stacks = {0};
    for (size_t i = 0; i < entries.count; i++) {
        copies[i] = *(const struct record_stack *)entries.items[i];
        if (copies[i].use < STACK_USE_COUNT)
            list_append(record->pool, &stacks, &copies[i]);
    }
    settle(record, python, &stacks, STACK_SYNC);
    settle(record, python, &stacks, STACK_PAGEABLE_COPY);
    return stacks;
}
