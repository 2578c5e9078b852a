/*
 * Walks a Python thread's frames without the interpreter's help, and so without its lock. They
 * stand still while the thread is in C.
 */
#ifndef BASE_PYTHON_FRAMES_H
#define BASE_PYTHON_FRAMES_H

#include "base/python/view.h"

/* Whether every offset is small enough for a walk's buffers. Check a layout from a record. */
bool python_layout_is_sane(const struct python_layout *layout);

/* Addresses. */
struct python_frame {
    uint64_t frame;
    uint64_t code;
    uint64_t file; /* a str */
};

enum { PYTHON_MOST_DEPTH = 2048 };

struct python_walk {
    const struct python_view *view;
    uint64_t next;
    unsigned depth;
    bool is_broken; /* it ended at something that is no frame, or after too many */
};

/* From the innermost frame. A state that is gone, or another thread's by now, gives a broken walk.
 */
struct python_walk python_walk_start(const struct python_view *view, struct python_state state);
bool python_walk_next(struct python_walk *walk, struct python_frame *frame);

/* What a frame's line follows from. */
struct python_position {
    uint64_t name; /* a str: the function's */
    struct python_data table;
    int32_t first_line;
    int32_t offset; /* of its instruction, in bytes; negative before the first */
};

bool python_position_of(const struct python_view *view, const struct python_frame *frame,
                        struct python_position *position);

struct python_place {
    char file[1024];
    char function[256];
    uint32_t line;
};

/* False if the frame cannot be read, or is at an instruction that has no line. */
bool python_place_of(const struct python_view *view, const struct python_frame *frame,
                     struct python_place *place);

#endif
