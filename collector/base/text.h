/* Text that grows in a pool. It uses no stdio and no locale: the decimal mark is always a point. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/pool.h"

/* Start one as `struct text out = {.pool = pool}`. */
struct text {
    struct pool *pool;
    char *bytes;
    size_t length;
    size_t capacity;
};

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add_char(struct text *text, char c);
void text_add_repeated(struct text *text, const char *string, size_t times);
void text_add_int(struct text *text, int64_t number);

/* The digits that printf's "%.*f" gives, for up to 9 decimals and a magnitude below 2^63. */
void text_add_fixed(struct text *text, double number, unsigned decimals);

/* What has been added, ending with a NUL. Valid until the next addition. */
const char *text_string(const struct text *text);

/*
 * Decodes the character at `bytes`, which ends with a NUL, and returns its length. A byte that
 * starts no valid UTF-8 has length 1 and gives U+FFFD.
 */
size_t utf8_decode(const char *bytes, uint32_t *character);

/*
 * Whether `text` starts with these ASCII characters, if all others are passed over. CI runners
 * compare in that spirit: some characters count for nothing.
 */
bool text_reads_as(const char *text, const char *start);

/* Whether it starts with "##[" or "##vso[", which CI runners obey anywhere in a line of the log. */
bool opens_log_command(const char *text);

/*
 * Makes `text` inert on a terminal and in a CI log, in place: control characters, bad UTF-8 and the
 * start of a log command become '?'.
 */
void mask_controls(char *text);

#endif
