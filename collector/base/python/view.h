/* A way to read a CPython interpreter's objects, and the strings among them. */
#ifndef BASE_PYTHON_VIEW_H
#define BASE_PYTHON_VIEW_H

#include <string.h>

#include "base/peek.h"
#include "record/python.h"

/*
 * With a `peek`, nothing that is read is trusted, and the layout may be wrong too. Without one,
 * memory is read in place: that is only for the caller's own frames, with a proven layout.
 */
struct python_view {
    const struct python_layout *layout;
    const struct peek *peek;
};

/* The `bytes` at `address`, in place or in `buffer`. NULL if they cannot be read. */
static inline const char *python_fetch(const struct python_view *view, uint64_t address,
                                       void *buffer, size_t bytes)
{
    if (!view->peek)
        return (const char *)(uintptr_t)address;
    return address && peek_read(view->peek, address, buffer, bytes) ? buffer : NULL;
}

static inline uint64_t python_word_in(const char *object, size_t offset)
{
    uint64_t word;
    memcpy(&word, object + offset, sizeof word);
    return word;
}

static inline int32_t python_int_in(const char *object, size_t offset)
{
    int32_t number;
    memcpy(&number, object + offset, sizeof number);
    return number;
}

/* 0 if it cannot be read. */
static inline uint64_t python_word_at(const struct python_view *view, uint64_t address)
{
    uint64_t buffer;
    const char *word = python_fetch(view, address, &buffer, sizeof buffer);
    return word ? python_word_in(word, 0) : 0;
}

/* The contents of a str or bytes object. */
struct python_data {
    uint64_t address; /* 0 if the object is no such thing */
    uint64_t count;
    unsigned width; /* of an item, in bytes */
};

struct python_data python_text_data(const struct python_view *view, uint64_t object);
struct python_data python_bytes_data(const struct python_view *view, uint64_t object);

/* A str as UTF-8, or its end if that needs `size` bytes or more. False if it cannot be read. */
bool python_text(const struct python_view *view, uint64_t object, char *text, size_t size);

/* A hash of the contents, which are read in place. */
uint64_t python_data_hash(struct python_data data);

#endif
