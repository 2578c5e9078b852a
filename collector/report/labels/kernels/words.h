/*
 * The words of identifiers. A vocabulary is one string, with a space on either side of each entry,
 * since a table of pointers would cost relocations in every process that starts.
 */
#ifndef REPORT_LABELS_KERNELS_WORDS_H
#define REPORT_LABELS_KERNELS_WORDS_H

#include <string.h>

#include "base/list.h"

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static inline bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The parts between underscores, as they are. */
struct list identifier_parts(struct pool *pool, const char *identifier);

/* The words in lower case: "GeluCUDAKernel_impl" has gelu, cuda, kernel and impl. */
struct list identifier_words(struct pool *pool, const char *identifier);

/* The items from `from` up to `to`, with `glue` between them. */
const char *words_joined(struct pool *pool, const struct list *words, size_t from, size_t to,
                         const char *glue);

bool vocabulary_has(const char *vocabulary, const char *word);
bool vocabulary_has_any(const char *vocabulary, const struct list *words);

/* In a vocabulary of "word=meaning" entries, the word's meaning; else NULL. */
const char *vocabulary_meaning(struct pool *pool, const char *vocabulary, const char *word);

#endif
