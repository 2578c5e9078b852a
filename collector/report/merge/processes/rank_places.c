#include "report/merge/processes/rank_places.h"

#include "report/merge/processes/stack_places.h"

struct rank_place rank_place_of(const struct profile_process *process)
{
    const struct profile_python_stack *stack = process_python_stack(process);
    const struct profile_thread *thread = process->threads.count ? process->threads.items[0] : NULL;
    if (!stack)
        return (struct rank_place){PROFILE_NULL, thread ? thread->python : NULL};
    const struct profile_python_frame *innermost = stack->frames.items[0];
    bool line_varies = innermost->own && stack->first_line != stack->last_line;
    return (struct rank_place){stack->place, line_varies ? NULL : python_own_line(stack)};
}

struct rank_place rank_place_shared(struct rank_place a, struct rank_place b)
{
    bool is_one_line =
        a.line && b.line && python_line_likeness(a.line) == python_line_likeness(b.line);
    return (struct rank_place){a.stack == b.stack ? a.stack : PROFILE_NULL,
                               is_one_line ? a.line : NULL};
}

uint64_t rank_place_key(struct rank_place place, bool by_stack)
{
    if (by_stack)
        return place.stack == PROFILE_NULL ? 0 : (uint64_t)place.stack + 1;
    return place.line ? python_line_likeness(place.line) : 0;
}
