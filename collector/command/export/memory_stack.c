#include "command/export/memory_stack.h"

#include "base/numbers.h"
#include "command/export/memory_levels.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"

/*
 * Within one of a history's steps, it is not known when its level changed. So a process has a most
 * that it may have had, and a least. The sums wrap around, in case a profile is absurd.
 */
struct level {
    uint64_t most;
    uint64_t least;
};

struct change {
    int64_t offset_ns;
    size_t layer;
    struct level by;
};

/* One history on its way into a list of changes. */
struct tracer {
    struct pool *pool;
    struct list *changes;
    size_t layer;
    int64_t end_ns;
    int64_t offset_ns;
    struct level level;
};

static void trace(struct tracer *tracer, int64_t offset_ns, int64_t most, int64_t least)
{
    struct level level = {most > 0 ? (uint64_t)most : 0, least > 0 ? (uint64_t)least : 0};
    offset_ns = lower(offset_ns, tracer->end_ns);
    tracer->offset_ns = offset_ns > tracer->offset_ns ? offset_ns : tracer->offset_ns;
    struct change *change = pool_alloc(tracer->pool, sizeof *change);
    *change = (struct change){tracer->offset_ns,
                              tracer->layer,
                              {level.most - tracer->level.most, level.least - tracer->level.least}};
    list_append(tracer->pool, tracer->changes, change);
    tracer->level = level;
}

static void trace_history(struct tracer *tracer, const struct job_span *span,
                          const struct profile_memory_history *history)
{
    const struct list *points = &history->points;
    int64_t before = 0;
    for (size_t i = 0; i < points->count; i++) {
        const struct profile_memory_point *point = points->items[i];
        int64_t start_ns = job_span_offset(span, point->epoch_ns);
        int64_t end_ns = job_span_offset(span, profile_sum(point->epoch_ns, history->step_ns));
        if (i + 1 < points->count) {
            const struct profile_memory_point *next = points->items[i + 1];
            end_ns = lower(end_ns, job_span_offset(span, next->epoch_ns));
        }
        trace(tracer, start_ns, point->peak_bytes, lower(before, point->live_bytes));
        trace(tracer, end_ns, point->live_bytes, point->live_bytes);
        before = point->live_bytes;
    }
    trace(tracer, tracer->end_ns, 0, 0);
}

static int earliest_first(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return compare_numbers(a->offset_ns, b->offset_ns);
}

static int64_t total_of(const struct stack_step *step)
{
    int64_t total = 0;
    for (size_t i = 0; i < STACK_LAYERS; i++)
        total = profile_sum(total, step->bytes[i]);
    return total;
}

/* The most, unless only the least fits: then one process gave back what another took. */
static struct stack_step step_of(const struct memory_stack *stack, int64_t offset_ns,
                                 const struct level *levels)
{
    struct stack_step most = {.offset_ns = offset_ns}, least = most;
    size_t in_use = 0;
    for (size_t i = 0; i < STACK_LAYERS; i++) {
        most.bytes[i] = profile_number(levels[i].most);
        least.bytes[i] = profile_number(levels[i].least);
        in_use += (size_t)(levels[i].most > 0) * (stack->layers[i].processes > 1 ? 2 : 1);
    }
    return in_use > 1 && total_of(&most) > stack->capacity_bytes &&
                   total_of(&least) <= stack->capacity_bytes
               ? least
               : most;
}

/* Of each slice of the time, the fullest step stays, and the last. */
static void thin(struct list *steps, int64_t length_ns)
{
    int64_t slice_ns = length_ns / (STACK_STEPS / 2) + 1;
    size_t kept = 0;
    for (size_t i = 0; i < steps->count;) {
        struct stack_step *fullest = steps->items[i], *last = fullest;
        for (int64_t slice = last->offset_ns / slice_ns; ++i < steps->count;) {
            struct stack_step *step = steps->items[i];
            if (step->offset_ns / slice_ns != slice)
                break;
            fullest = total_of(step) > total_of(fullest) ? step : fullest;
            last = step;
        }
        steps->items[kept++] = fullest;
        if (last != fullest)
            steps->items[kept++] = last;
    }
    steps->count = kept;
}

static void add_up(struct pool *pool, struct memory_stack *stack, struct list *changes)
{
    struct level levels[STACK_LAYERS] = {0};
    list_sort(pool, changes, earliest_first);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = changes->items[i];
        levels[change->layer].most += change->by.most;
        levels[change->layer].least += change->by.least;
        if (i + 1 < changes->count && earliest_first(change, changes->items[i + 1]) == 0)
            continue;
        struct stack_step *step = pool_alloc(pool, sizeof *step);
        *step = step_of(stack, change->offset_ns, levels);
        list_append(pool, &stack->steps, step);
        if (total_of(step) > stack->peak_bytes)
            stack->peak_bytes = total_of(step);
        for (size_t layer = 0; layer < STACK_LAYERS; layer++)
            if (step->bytes[layer] > stack->layers[layer].peak_bytes)
                stack->layers[layer].peak_bytes = step->bytes[layer];
    }
}

static int largest_first(const void *left, const void *right)
{
    return larger_first(history_peak_bytes(left), history_peak_bytes(right));
}

static int first_to_come(const void *left, const void *right)
{
    const struct profile_memory_history *a = left, *b = right;
    const struct profile_memory_point *first = a->points.items[0], *other = b->points.items[0];
    return compare_numbers(first->epoch_ns, other->epoch_ns);
}

/* The largest have a layer each, with those that came first at the bottom. */
static void fill(struct pool *pool, const struct profile *profile, const struct job_span *span,
                 struct memory_stack *stack)
{
    struct list *histories = &stack->histories, changes = {0};
    size_t named = histories->count <= STACK_LAYERS ? histories->count : STACK_LAYERS - 1;
    list_sort(pool, histories, largest_first);
    list_sort(pool, &(struct list){.items = histories->items, .count = named}, first_to_come);
    for (size_t i = 0; i < histories->count; i++) {
        const struct profile_memory_history *history = histories->items[i];
        size_t layer = i < named ? i : named;
        stack->layers[layer].process = i < named ? history->process : PROFILE_NULL;
        stack->layers[layer].processes++;
        stack->layer_count = layer + 1;
        int64_t end_ns = job_span_process_end(span, profile_process(profile, history->process));
        trace_history(&(struct tracer){pool, &changes, layer, .end_ns = end_ns}, span, history);
    }
    add_up(pool, stack, &changes);
    if (stack->steps.count > STACK_STEPS)
        thin(&stack->steps, span->length_ns);
}

static const char *use_key(struct pool *pool, int64_t process, int64_t ordinal)
{
    return format_strings(pool, "%s %s", format_number(pool, process),
                          format_number(pool, ordinal));
}

/* Stacks by their GPU's UUID, and by each process's own number for it. */
static struct memory_stack *new_stack(struct name_sums *stacks, struct list *all, const char *key)
{
    struct memory_stack *stack = pool_alloc(stacks->pool, sizeof *stack);
    *stack = (struct memory_stack){.device = SIZE_MAX, .capacity_bytes = PROFILE_NULL};
    list_append(stacks->pool, all, stack);
    if (key)
        name_sums_file(stacks, key, 0, stack);
    return stack;
}

static struct memory_stack *stack_of(struct name_sums *stacks, struct list *all, const char *uuid,
                                     int64_t process, int64_t ordinal)
{
    const char *key = uuid ? uuid : use_key(stacks->pool, process, ordinal);
    const struct name_sum *entry = name_sums_find(stacks, key);
    return entry ? entry->items.items[0] : new_stack(stacks, all, key);
}

struct list memory_stacks(struct pool *pool, const struct profile *profile,
                          const struct job_span *span)
{
    struct name_sums stacks = {.pool = pool};
    struct list all = {0}, used = {0};
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        struct memory_stack *stack = new_stack(&stacks, &all, device->uuid);
        stack->device = i;
        stack->capacity_bytes = device->total_bytes;
        for (size_t u = 0; u < device->users.count; u++) {
            const struct profile_device_user *user = device->users.items[u];
            name_sums_file(&stacks, use_key(pool, user->process, user->ordinal), 0, stack);
        }
    }
    struct list levels = finest_memory_levels(pool, profile);
    for (size_t i = 0; i < levels.count; i++) {
        struct profile_memory_history *history = levels.items[i];
        struct memory_stack *stack =
            stack_of(&stacks, &all, history->device_uuid, history->process, history->device);
        if (history_peak_bytes(history) > 0)
            list_append(pool, &stack->histories, history);
    }
    for (size_t i = 0; i < profile->cuda.vram_readings.count; i++) {
        struct profile_vram_reading *reading = profile->cuda.vram_readings.items[i];
        struct memory_stack *stack =
            stack_of(&stacks, &all, reading->device_uuid, reading->process, reading->device);
        if (reading->out_of_memory)
            list_append(pool, &stack->errors, reading);
    }
    for (size_t i = 0; i < all.count; i++) {
        struct memory_stack *stack = all.items[i];
        fill(pool, profile, span, stack);
        if (stack->histories.count + stack->errors.count > 0)
            list_append(pool, &used, stack);
    }
    return used;
}
