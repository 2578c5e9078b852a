/* A place in a Python program. */
#ifndef REPORT_PROFILE_PYTHON_H
#define REPORT_PROFILE_PYTHON_H

#include "report/profile/shape.h"

struct profile_python_line {
    const char *file; /* as the interpreter has it, which is mostly an absolute path */
    int64_t line;
    const char *function;
    unsigned folders; /* of the file, that views show; in no shape: see python_files_tell_apart */
};

struct profile_python_frame {
    struct profile_python_line at;
    bool own;
};

/* A thread's frames, as `gpuprof run` read them before it ended the job. */
struct profile_python_stack {
    int64_t tid;
    struct list frames; /* of struct profile_python_frame, innermost first; none if unknown */
    /* If it was running within its innermost frame: the lines seen there. Else null. */
    int64_t first_line;
    int64_t last_line;
    bool cut;
    int64_t place; /* the same in stacks that are alike; null if unknown */
};

static inline bool python_stack_moves(const struct profile_python_stack *stack)
{
    return stack->first_line != PROFILE_NULL;
}

/* The innermost frame that is `own`, or NULL. */
struct profile_python_line *python_own_line(const struct profile_python_stack *stack);

uint64_t python_line_hash(const struct profile_python_line *line);

extern const struct shape python_line_shape;
extern const struct shape python_frame_shape;
extern const struct shape python_stack_shape;

#endif
