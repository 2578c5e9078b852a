#include "annotations/stacks.h"

#include "annotations/unwind.h"
#include "core/missed.h"
#include "core/names.h"
#include "core/recorder.h"

enum {
    MAX_STACKS = 8192,
    /* A backtrace adds little to a call this long, so each gets one. */
    DEAR_CALL_NS = 20000,
    /* A thread's first shorter calls get one too; after those, one in CHEAP_WEIGHT does. */
    EXACT_CHEAP_CALLS = 1024,
    CHEAP_WEIGHT = 32,
};

struct stack_key {
    uint64_t use;
    const struct unwind_step *steps[STACK_MAX_FRAMES];
};

static struct stacks {
    struct intern_table by_key;
    uint32_t last_id;
    bool has_skipped[STACK_USE_COUNT];
} stacks;

static struct record_stack *stack_for(const struct stack_key *key, size_t depth, uint32_t limit)
{
    size_t length = offsetof(struct stack_key, steps) + depth * sizeof *key->steps;
    struct record_stack *stack = intern_find(&stacks.by_key, key, length);
    if (stack)
        return stack;
    uint32_t id = id_take(&stacks.last_id, limit);
    if (!id || !(stack = recorder_alloc(sizeof *stack)))
        return NULL;
    stack->id = id;
    stack->use = (uint16_t)key->use;
    stack->depth = (uint16_t)depth;
    for (size_t i = 0; i < depth; i++) {
        const struct unwind_object *object = key->steps[i]->object;
        stack->frames[i] = (struct record_frame){key->steps[i]->address - object->base,
                                                 name_id(object->path), object->stamp};
    }
    recorder_publish(stack, RECORD_STACK, offsetof(struct record_stack, samples));
    return intern_add(&stacks.by_key, key, length, stack);
}

struct record_stack *stack_take(struct shim_thread *thread, enum stack_use use)
{
    struct stack_key key;
    key.use = use;
    size_t depth = unwind(&thread->annotations, key.steps, STACK_MAX_FRAMES);
    struct record_stack *stack = stack_for(&key, depth, MAX_STACKS);
    if (stack)
        return stack;
    missed_add(RECORD_MISSED_DETAIL, "backtraces beyond the limit of 8,192 different ones", 1);
    return stack_for(&key, 0, UINT32_MAX);
}

void stack_count(struct record_stack *stack, uint64_t weight, uint64_t count, uint64_t bytes,
                 uint64_t ns)
{
    if (!stack)
        return;
    __atomic_fetch_add(&stack->samples, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&stack->count, weight * count, __ATOMIC_RELAXED);
    __atomic_fetch_add(&stack->bytes, weight * bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&stack->total_ns, weight * ns, __ATOMIC_RELAXED);
    if (weight > 1)
        __atomic_store_n(&stack->is_estimate, 1, __ATOMIC_RELAXED);
}

/* At random, since a fixed stride could fall in step with the program's loop. */
static uint64_t sample_weight(struct annotations_thread *own, uint64_t ns)
{
    if (ns >= DEAR_CALL_NS)
        return 1;
    if (own->cheap_calls < EXACT_CHEAP_CALLS) {
        own->cheap_calls++;
        return 1;
    }
    own->random = own->random * 1664525 + 1013904223;
    return own->random <= UINT32_MAX / CHEAP_WEIGHT ? CHEAP_WEIGHT : 0;
}

/* A call without a backtrace may have come from any site, so none of its kind is exact any more.
 * The kind's empty stack says so. Two threads may both mark it, so nothing needs ordering. */
static void note_skipped(enum stack_use use)
{
    if (__atomic_load_n(&stacks.has_skipped[use], __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&stacks.has_skipped[use], true, __ATOMIC_RELAXED);
    struct record_stack *empty = stack_for(&(struct stack_key){.use = use}, 0, UINT32_MAX);
    if (empty)
        __atomic_store_n(&empty->is_estimate, 1, __ATOMIC_RELAXED);
}

void stack_sample(struct shim_thread *thread, enum stack_use use, uint64_t count, uint64_t bytes,
                  uint64_t ns)
{
    uint64_t weight = sample_weight(&thread->annotations, ns);
    if (weight)
        stack_count(stack_take(thread, use), weight, count, bytes, ns);
    else
        note_skipped(use);
}

void stacks_after_fork(void)
{
    stacks = (struct stacks){0};
}
