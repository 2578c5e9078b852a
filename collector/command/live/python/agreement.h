/*
 * What several readings of one thread's stack agree on. The thread is not stopped, so a reading may
 * be torn, and a loop is at another place in each.
 */
#ifndef COMMAND_LIVE_PYTHON_AGREEMENT_H
#define COMMAND_LIVE_PYTHON_AGREEMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STACK_READINGS = 16 };

/* A frame. All but its line are addresses. */
struct stack_spot {
    uint64_t code;
    uint64_t file;
    uint64_t name;
    uint32_t line; /* 0 if it could not be read: such a spot is like no other */
};

struct stack_reading {
    const struct stack_spot *spots; /* outermost first */
    size_t count;
    bool is_cut; /* frames beyond the outermost could not be read */
    /* In a result, if the readings differ in its innermost frame or further in: the lines there. */
    uint32_t first_line;
    uint32_t last_line;
};

/*
 * The code of the thread's outermost frame; 0 if no reading has one. A walk ends early at a
 * generator that has just yielded, and before 3.11 at any frame that has just returned.
 */
uint64_t stack_root(const struct stack_reading *readings, size_t count);

/*
 * The outer part of one of up to STACK_READINGS readings, as far as three quarters of them agree.
 * It ends with a frame whose line differs among them, if they agree on its function. It is empty if
 * fewer than two agree on anything.
 */
struct stack_reading stack_agreed_on(const struct stack_reading *readings, size_t count);

#endif
