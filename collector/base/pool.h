/*
 * Memory that is handed out piece by piece and given back all at once. It comes straight from the
 * kernel, so a report can be made in a signal handler.
 *
 * An allocation never returns NULL. With no memory left, or at the pool's limit, it jumps to
 * `out_of_memory`, or, where that is not set, ends the process with a message and exit code 2.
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
    size_t most_bytes; /* 0 for no limit */
    sigjmp_buf *out_of_memory;
    struct pool *first_child;
    struct pool *next_sibling;
};

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *pool_alloc(struct pool *pool, size_t bytes);
__attribute__((returns_nonnull)) void *pool_array(struct pool *pool, size_t count, size_t size);

/* A copy that ends with a NUL. The copy of NULL is NULL. */
char *pool_text(struct pool *pool, const char *text);
char *pool_text_bytes(struct pool *pool, const char *text, size_t length);

/* A pool for scratch work, which is freed with its parent if a jump has left it behind. */
__attribute__((returns_nonnull)) struct pool *pool_child(struct pool *parent);

/* Gives everything back. The pool can be used again. */
void pool_free(struct pool *pool);

/* As pool_free, but keeps some pages: for a loop, in which page faults would cost the most. */
void pool_rewind(struct pool *pool);

#endif
