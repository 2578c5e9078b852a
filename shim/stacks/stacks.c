#include "stacks/stacks.h"

#include "core/lockfree_maps.h"
#include "core/missed.h"
#include "core/names.h"
#include "core/recorder.h"
#include "core/sources.h"
#include "stacks/unwind.h"

enum { MAX_STACKS = 8192 };

struct stack_key {
    uint32_t use;
    uint32_t line; /* the id of a Python line, or 0 */
    const struct unwind_step *steps[STACK_MAX_FRAMES];
};

static struct stacks {
    struct intern_table by_key;
    uint32_t last_id;
} stacks;

static void give_line(uint32_t stack, uint32_t line)
{
    struct record_python_site *site = recorder_alloc(sizeof *site);
    if (!site)
        return;
    site->stack = stack;
    site->line = line;
    recorder_publish(site, RECORD_PYTHON_SITE, 0);
}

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
    if (key->line)
        give_line(id, key->line);
    recorder_publish(stack, RECORD_STACK, offsetof(struct record_stack, samples));
    return intern_add(&stacks.by_key, key, length, stack);
}

static struct record_stack *stack_for_any(struct stack_key *key, size_t depth)
{
    struct record_stack *stack = stack_for(key, depth, MAX_STACKS);
    if (stack)
        return stack;
    missed_add(RECORD_MISSED_DETAIL, "backtraces beyond the limit of 8,192 different ones", 1);
    key->line = 0;
    return stack_for(key, 0, UINT32_MAX);
}

static __attribute__((noinline)) struct record_stack *take_native(struct shim_thread *thread,
                                                                  enum stack_use use, uint32_t line)
{
    struct stack_key key;
    key.use = use;
    key.line = line;
    /* A lock's hook may not take the loader's lock, as unwinding does. */
    return stack_for_any(
        &key, use == STACK_LOCK_WAIT ? 0 : unwind(&thread->stacks, key.steps, STACK_MAX_FRAMES));
}

/* Acquire and release: a stack is whole before another thread finds it with the line. */
struct record_stack *stack_at_line(struct shim_thread *thread, enum stack_use use,
                                   struct python_line *line)
{
    if (!line)
        return take_native(thread, use, 0);
    struct record_stack *stack = __atomic_load_n(&line->stacks[use], __ATOMIC_ACQUIRE);
    if (!stack) {
        stack = take_native(thread, use, line->id);
        __atomic_store_n(&line->stacks[use], stack, __ATOMIC_RELEASE);
    }
    return stack;
}

struct record_stack *stack_take(struct shim_thread *thread, enum stack_use use)
{
    return stack_at_line(thread, use, python_line_if_any(thread));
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

/* The flag on the stack with no frames applies to all stacks of that use. */
void stacks_become_estimates(struct stacks_thread *own, enum stack_use use)
{
    struct record_stack *empty = stack_for(&(struct stack_key){.use = use}, 0, UINT32_MAX);
    if (empty)
        __atomic_store_n(&empty->is_estimate, 1, __ATOMIC_RELAXED);
    own->empty_stacks[use] = empty;
}

/* The buffer's next thread has another stack. */
static void thread_ends(struct shim_thread *thread)
{
    thread->stacks.stack_low = thread->stacks.stack_high = 0;
}

static void after_fork(void)
{
    stacks = (struct stacks){0};
}

const struct source stacks_source = {.thread_ends = thread_ends, .after_fork = after_fork};
