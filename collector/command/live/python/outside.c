#include "command/live/python/outside.h"

enum { NO_ROOM = -1 };

bool outside_lock(struct record_python_outside *outside)
{
    return !__atomic_exchange_n(&outside->is_locked, 1, __ATOMIC_ACQUIRE);
}

void outside_unlock(struct record_python_outside *outside)
{
    __atomic_store_n(&outside->is_locked, 0, __ATOMIC_RELEASE);
}

/* Read once, so that a count which passes here is the one that is used. */
static size_t count_within(const uint32_t *count, size_t most)
{
    size_t value = __atomic_load_n(count, __ATOMIC_RELAXED);
    return value < most ? value : most;
}

/* A string that is the end of another shares its bytes. */
static int text_offset(struct record_python_outside *outside, const char *text, size_t most_bytes)
{
    size_t used = count_within(&outside->text_bytes, OUTSIDE_TEXT_BYTES), bytes = strlen(text) + 1;
    const char *found = memmem(outside->text, used, text, bytes);
    if (found)
        return (int)(found - outside->text);
    if (used + bytes > most_bytes)
        return NO_ROOM;
    memcpy(outside->text + used, text, bytes);
    __atomic_store_n(&outside->text_bytes, (uint32_t)(used + bytes), __ATOMIC_RELEASE);
    return (int)used;
}

/* It may use 1/`share` of the room. */
static int line_index(struct record_python_outside *outside, const struct python_place *place,
                      size_t share)
{
    int file = text_offset(outside, place->file, OUTSIDE_TEXT_BYTES / share);
    int function = text_offset(outside, place->function, OUTSIDE_TEXT_BYTES / share);
    if (file == NO_ROOM || function == NO_ROOM)
        return NO_ROOM;
    struct record_outside_line line = {place->line, (uint16_t)file, (uint16_t)function};
    size_t count = count_within(&outside->line_count, OUTSIDE_LINES);
    for (size_t i = 0; i < count; i++)
        if (memcmp(&outside->lines[i], &line, sizeof line) == 0)
            return (int)i;
    if (count >= OUTSIDE_LINES / share)
        return NO_ROOM;
    outside->lines[count] = line;
    __atomic_store_n(&outside->line_count, (uint32_t)count + 1, __ATOMIC_RELEASE);
    return (int)count;
}

uint32_t outside_sampled_line(struct record_python_outside *outside,
                              const struct python_place *place)
{
    int index = line_index(outside, place, 2);
    return index == NO_ROOM ? 0 : OUTSIDE_FIRST_LINE + (uint32_t)index;
}

void outside_add_stack(struct record_python_outside *outside, struct record_python_stack stack,
                       const struct python_place *places, size_t count)
{
    size_t stacks = count_within(&outside->stack_count, OUTSIDE_STACKS);
    size_t first = count_within(&outside->frame_count, OUTSIDE_FRAMES), kept = 0;
    if (stacks == OUTSIDE_STACKS)
        return;
    for (int index; kept < count && first + kept < OUTSIDE_FRAMES &&
                    (index = line_index(outside, &places[kept], 1)) != NO_ROOM;)
        outside->frames[first + kept++] = (uint16_t)index;
    stack.is_cut |= kept < count;
    stack.first_frame = (uint16_t)first;
    stack.frame_count = (uint16_t)kept;
    outside->stacks[stacks] = stack;
    __atomic_store_n(&outside->frame_count, (uint32_t)(first + kept), __ATOMIC_RELEASE);
    __atomic_store_n(&outside->stack_count, (uint32_t)stacks + 1, __ATOMIC_RELEASE);
}
