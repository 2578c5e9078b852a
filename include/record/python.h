/*
 * The record's entries for a process that runs CPython: how its frames are read, the lines that
 * calls came from, and where each thread was while it gave the GPU nothing to do.
 */
#ifndef RECORD_PYTHON_H
#define RECORD_PYTHON_H

#include <stdbool.h>
#include <stddef.h>

#include "record/format.h"

enum {
    RECORD_PYTHON = RECORD_PYTHON_BASE,
    RECORD_PYTHON_THREAD,
    RECORD_PYTHON_LINE,
    RECORD_PYTHON_SITE,
    RECORD_PYTHON_PAUSES,
    RECORD_PYTHON_OUTSIDE, /* see python_outside.h */
};

/* Where an interpreter keeps things. The small fields are byte offsets; 0 for one that it lacks. */
struct python_layout {
    uint64_t code_type; /* these three: the addresses of the type objects */
    uint64_t text_type;
    uint64_t bytes_type;
    uint16_t minor; /* of the version, 3.minor */
    uint16_t type;  /* in any object. A size follows it, and a bytes object's data after 24 */
    uint16_t thread_ident;
    uint16_t thread_frame;
    uint16_t frame_previous;
    uint16_t frame_code;
    uint16_t frame_instruction;
    uint16_t frame_owner;
    uint16_t frame_copy; /* which of its code's copies of the bytecode it runs */
    uint16_t code_file;
    uint16_t code_name;
    uint16_t code_table;
    uint16_t code_first_line;
    uint16_t code_bytecode;
    uint16_t code_copies;
    uint16_t text_state;
    uint16_t text_kind_bit;
    uint16_t text_ascii; /* the data of an ASCII string, */
    uint16_t text_wide;  /* and of any other */
};

/* A PyThreadState, and the pthread_t that it must name. */
struct python_state {
    uint64_t address;
    uint64_t ident;
};

struct record_python {
    struct record_entry entry;
    struct python_layout layout;
    struct python_state main; /* the interpreter's main thread; zeroes until that is known */
    uint32_t is_refuted;      /* the interpreter has disagreed with a walk: no line may be shown */
};

enum {
    /* So many of a stack's own frames, from the innermost, are credited with the time there. */
    PAUSE_CHAIN = 4,
    PAUSE_NOTES = 12,
};

/* Where a thread has been since its last GPU call. Each has one writer. */
struct record_pause_notes {
    uint64_t gpu_calls; /* the thread's count when they were made; with another, they are stale */
    uint64_t weight;    /* of all observations, with or without a line */
    struct record_pause_note {
        uint32_t line;  /* an id; 0 in a free slot */
        uint32_t level; /* its least distance from the innermost own frame */
        uint64_t weight;
    } lines[PAUSE_NOTES];
};

/* Adds one observation. `chain` has the ids of lines, innermost first. */
static inline void record_pause_note(struct record_pause_notes *notes, uint64_t gpu_calls,
                                     const uint32_t *chain, size_t count, uint64_t weight)
{
    if (notes->gpu_calls != gpu_calls)
        *notes = (struct record_pause_notes){.gpu_calls = gpu_calls};
    notes->weight += weight;
    /* Callers come first, since they must have a slot when their callees are many. */
    for (size_t level = count; level-- > 0;) {
        bool is_repeat = !chain[level];
        for (size_t inner = 0; inner < level; inner++)
            is_repeat |= chain[inner] == chain[level];
        struct record_pause_note *note = notes->lines, *end = note + PAUSE_NOTES;
        while (note < end && note->line && note->line != chain[level])
            note++;
        if (is_repeat || note == end)
            continue;
        if (!note->line || level < note->level)
            note->level = (uint32_t)level;
        note->line = chain[level];
        note->weight += weight;
    }
}

/* Goes with the record_thread of that index. */
struct record_python_thread {
    struct record_entry entry;
    uint32_t thread;
    uint32_t line;           /* the id of the line at which it was last looked up, or 0 */
    uint64_t line_gpu_calls; /* its count of GPU calls then */
    struct python_state state;
    uint32_t is_waiting; /* in a call that `waits` will account for */
    uint32_t unused;
    struct record_pause_notes waits;   /* the interpreter's blocking calls, weighted by ns */
    struct record_pause_notes samples; /* looks from outside at other times, in rounds */
};

struct record_python_line {
    struct record_entry entry;
    uint32_t id;   /* from 1 */
    uint32_t file; /* a name id, as is the function */
    uint32_t function;
    uint32_t line;
};

/* Gives a record_stack a line. The stack then has every call from there, and the first's frames. */
struct record_python_site {
    struct record_entry entry;
    uint32_t stack;
    uint32_t line;
};

/* The notes of all the pauses between two stacks, for one line. Line 0 has their totals. */
struct record_python_pauses {
    struct record_entry entry;
    uint32_t from_stack; /* the thread's own latest call; 0 if that had none */
    uint32_t to_stack;
    uint32_t line;
    uint32_t level;
    uint64_t wait_ns;
    uint64_t samples;
    uint64_t pause_ns; /* with line 0 */
};

#endif
