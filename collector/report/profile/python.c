#include "report/profile/python.h"

#include "base/hash.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field python_line_fields[] = {
    {MEMBER(profile_python_line, file), FIELD_TEXT, .merge = MERGE_KEY, .doc = "The source file."},
    {MEMBER(profile_python_line, line), FIELD_NUMBER, .merge = MERGE_KEY, .doc = "The line in it."},
    {MEMBER(profile_python_line, function), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "The function that it is in."},
    {0},
};

const struct shape python_line_shape = {"python_line", sizeof(struct profile_python_line),
                                        python_line_fields, NULL};

static const struct field python_frame_fields[] = {
    {MEMBER(profile_python_frame, at), FIELD_INLINE, .shape = &python_line_shape},
    {MEMBER(profile_python_frame, own), FIELD_BOOL,
     .doc = "Whether it is the user's own code, or else the nearest to that in its stack."},
    {0},
};

const struct shape python_frame_shape = {"python_frame", sizeof(struct profile_python_frame),
                                         python_frame_fields, NULL};

static const struct field python_stack_fields[] = {
    {MEMBER(profile_python_stack, tid), FIELD_NUMBER,
     .doc = "The thread's id, which for the main thread is the pid."},
    {MEMBER(profile_python_stack, frames), FIELD_LIST, .shape = &python_frame_shape,
     .doc = "Its frames, the innermost first; none if they are unknown."},
    {MEMBER(profile_python_stack, first_line), FIELD_NUMBER, .nullable = true,
     .doc = "If it was running within the innermost frame: the lowest line seen there."},
    {MEMBER(profile_python_stack, last_line), FIELD_NUMBER, .nullable = true,
     .doc = "And the highest."},
    {MEMBER(profile_python_stack, cut), FIELD_BOOL,
     .doc = "Whether its outermost frames are lacking."},
    {MEMBER(profile_python_stack, place), FIELD_NUMBER, .nullable = true,
     .doc = "A number that stacks share if they are at the same place."},
    {0},
};

const struct shape python_stack_shape = {"python_stack", sizeof(struct profile_python_stack),
                                         python_stack_fields, NULL};

struct profile_python_line *python_own_line(const struct profile_python_stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        struct profile_python_frame *frame = stack->frames.items[i];
        if (frame->own)
            return &frame->at;
    }
    return NULL;
}

uint64_t python_line_hash(const struct profile_python_line *line)
{
    uint64_t hash = hash_text((uint64_t)line->line, line->file ? line->file : "");
    return hash_text(hash, line->function ? line->function : "");
}
