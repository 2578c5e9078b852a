/*
 * Memory that is handed out piece by piece and given back all at once. It comes straight from the
 * kernel, so a report can be made in a signal handler.
 *
 * An allocation never returns NULL. With no memory left it jumps to `out_of_memory`, or, where
 * that is not set, ends the process with a message and exit code 2.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <setjmp.h>
#include <stddef.h>

/* All zeroes is an empty pool. */
struct pool {
    struct pool_chunk *chunks;
    char *next;
    size_t left_bytes;
    size_t total_bytes;
    sigjmp_buf *out_of_memory;
};

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *pool_alloc(struct pool *pool, size_t bytes);
__attribute__((returns_nonnull)) void *pool_array(struct pool *pool, size_t count, size_t size);

/* A copy that ends with a NUL. The copy of NULL is NULL. */
char *pool_text(struct pool *pool, const char *text);
char *pool_text_bytes(struct pool *pool, const char *text, size_t length);

/* Gives everything back. The pool can be used again. */
void pool_free(struct pool *pool);

#endif
