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

uint64_t python_line_hash(const struct profile_python_line *line);

extern const struct shape python_line_shape;

#endif
