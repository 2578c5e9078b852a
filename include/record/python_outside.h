/*
 * Room in a Python process's record for what `gpuprof run` reads from its memory. The process
 * reserves it, since nobody else can add an entry.
 */
#ifndef RECORD_PYTHON_OUTSIDE_H
#define RECORD_PYTHON_OUTSIDE_H

#include "record/python.h"

enum {
    /* The id of `lines[0]`. The process's own ids are far below. */
    OUTSIDE_FIRST_LINE = 1 << 30,
    OUTSIDE_LINES = 640,
    OUTSIDE_STACKS = 32,
    OUTSIDE_FRAMES = 2304,
    OUTSIDE_TEXT_BYTES = 14 * 1024,
};

struct record_outside_line {
    uint32_t line;
    uint16_t file; /* an offset in `text`, as is the function */
    uint16_t function;
};

struct record_python_stack {
    int32_t tid;
    /* If it was running within its innermost frame: the lines seen there. Else zeroes. */
    uint32_t first_line;
    uint32_t last_line;
    uint32_t is_cut; /* its outermost frames are lacking */
    uint16_t first_frame;
    uint16_t frame_count; /* innermost first */
};

/* Found at `address` in a process's memory, it shows that the process is the record's. */
struct record_outside_mark {
    uint64_t address;
    uint64_t origin_ns;
};

struct record_python_outside {
    struct record_entry entry;
    struct record_outside_mark mark;
    uint32_t wants_samples; /* of its pauses */

    /* The command writes the rest. It only appends, and then raises a count with release order. */
    uint32_t is_locked; /* nested runs may watch one record */
    uint32_t was_hung;  /* its stacks were asked for, whether or not any could be read */
    uint32_t line_count;
    uint32_t stack_count;
    uint32_t frame_count;
    uint32_t text_bytes;
    struct record_outside_line lines[OUTSIDE_LINES];
    struct record_python_stack stacks[OUTSIDE_STACKS]; /* the most telling thread's first */
    uint16_t frames[OUTSIDE_FRAMES];                   /* indexes in `lines` */
    char text[OUTSIDE_TEXT_BYTES];                     /* strings that each end with a NUL */
};

#endif
