/* Builds a path or a message in a buffer of fixed size, where snprintf is not safe to call. */
#ifndef SHIM_CORE_LINE_H
#define SHIM_CORE_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct line {
    char *text; /* always ends with a NUL */
    size_t size;
    size_t length;
    bool cut; /* something did not fit */
};

struct line line_start(char *buffer, size_t size);
void line_add_bytes(struct line *line, const char *text, size_t length);
void line_add(struct line *line, const char *text);
void line_add_number(struct line *line, uint64_t number);

/* This machine's name, as part of a file name. */
void line_add_host(struct line *line);

#endif
