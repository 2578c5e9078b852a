/* Whose code a Python file is, and so which of a stack's frames its user wants to hear of. */
#ifndef BASE_PYTHON_AUTHORS_H
#define BASE_PYTHON_AUTHORS_H

#include "base/python/frames.h"

/* Up to AUTHOR_USER, a later one is of more interest. */
enum python_author {
    AUTHOR_RUNTIME,   /* the standard library, or a framework such as PyTorch */
    AUTHOR_GENERATED, /* `python -c`, exec, a compiler's output or a console script */
    AUTHOR_PACKAGE,   /* any other installed package */
    AUTHOR_USER,
};

enum python_author python_author_of(const char *file);

/* What follows site-packages or dist-packages, or NULL: the first framework, else the last. */
const char *python_package_path(const char *file);

struct python_own {
    enum python_author author;
    size_t count;
    struct python_frame frames[PAUSE_CHAIN]; /* innermost first */
};

/*
 * Finds up to `most` of the innermost frames of the most interesting author, and none of the
 * runtime's. Generated code is the user's if the user's calls it. Otherwise it is the last resort,
 * and its outermost stretch is taken. A walk that breaks before the user's code gives nothing.
 */
void python_own_frames(const struct python_view *view, struct python_state state, size_t most,
                       struct python_own *own);

#endif
