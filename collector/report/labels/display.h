/* Names from the program as they appear on a terminal: harmless, measured, and cut to fit. */
#ifndef REPORT_LABELS_DISPLAY_H
#define REPORT_LABELS_DISPLAY_H

#include "base/text.h"

/*
 * `name` as valid UTF-8 on one line. Control characters, marks that reorder text and invalid bytes
 * are spelled out: \n, \x1b, \u202e. So is the # that opens a command in a CI log. NULL gives "?".
 * The rest of this module takes such text.
 */
const char *display_safe(struct pool *pool, const char *name);

/* In terminal columns: wide characters take two, and combining ones none. */
size_t display_width(const char *text);

/* The bytes of the longest start of `text` that fits in `columns`. */
size_t display_prefix(const char *text, size_t columns);

/* The bytes of `text` that go on a line: up to the last space that fits, if there is one. */
size_t display_line(const char *text, size_t columns);

enum cut {
    CUT_NEVER,
    CUT_END,
    CUT_MIDDLE,
    CUT_START,  /* for paths */
    CUT_SYMBOL, /* for C++ names: see symbol_cut */
};

/* `text` in at most `columns`, with an ellipsis for what is left out. */
const char *display_cut(struct pool *pool, const char *text, size_t columns, enum cut cut);

#endif
