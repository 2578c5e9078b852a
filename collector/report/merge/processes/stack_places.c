#include "report/merge/processes/stack_places.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/path.h"
#include "base/python/authors.h"

/* The name of generated code differs from rank to rank. */
static uint64_t function_likeness(const struct profile_python_line *line)
{
    bool is_named = line->file && python_author_of(line->file) != AUTHOR_GENERATED;
    return hash_text(hash_text(0, is_named ? path_base_name(line->file) : ""),
                     line->function ? line->function : "");
}

uint64_t python_line_likeness(const struct profile_python_line *line)
{
    return hash_number(function_likeness(line), (uint64_t)line->line);
}

static int shortest_first(const void *left, const void *right)
{
    const struct profile_python_stack *a = left, *b = right;
    return compare_numbers((int64_t)a->frames.count, (int64_t)b->frames.count);
}

struct line_range {
    int64_t first;
    int64_t last;
};

static bool was_seen_in(const void *item, const void *key)
{
    const struct profile_python_stack *stack = item;
    const struct line_range *range = key;
    return stack->first_line <= range->last && range->first <= stack->last_line;
}

/* `firsts` has the first stack of each place so far. */
static void find_place(struct pool *pool, struct index *firsts, struct profile_python_stack *stack)
{
    const struct profile_python_stack *first = NULL;
    bool moves = python_stack_moves(stack);
    uint64_t callers = moves, key = 0;
    for (size_t i = stack->frames.count; i-- > 0 && !first;) {
        const struct profile_python_frame *frame = stack->frames.items[i];
        uint64_t in_function = hash_number(callers, function_likeness(&frame->at));
        callers = hash_number(in_function, (uint64_t)frame->at.line);
        key = moves ? in_function : callers;
        struct line_range range = i ? (struct line_range){frame->at.line, frame->at.line}
                                    : (struct line_range){stack->first_line, stack->last_line};
        if (moves || i == 0)
            first = index_find(firsts, key, moves ? was_seen_in : NULL, &range);
    }
    stack->place = first ? first->place : (int64_t)firsts->count;
    if (!first)
        index_add(pool, firsts, key, stack);
}

void number_stack_places(struct profile *profile)
{
    struct list known = {0};
    for (size_t p = 0; p < profile->job.processes.count; p++) {
        const struct list *stacks = &profile_process(profile, (int64_t)p)->python_stacks;
        for (size_t i = 0; i < stacks->count; i++) {
            struct profile_python_stack *stack = stacks->items[i];
            stack->place = PROFILE_NULL;
            if (stack->frames.count > 0)
                list_append(profile->pool, &known, stack);
        }
    }
    list_sort(profile->pool, &known, shortest_first);
    struct index firsts = {0};
    for (size_t i = 0; i < known.count; i++)
        find_place(profile->pool, &firsts, known.items[i]);
}
