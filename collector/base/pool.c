#include "base/pool.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sanitizers.h"

#if WITH_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)0)
#endif

enum {
    ALIGN_BYTES = 16,
    /* Lets AddressSanitizer see an overrun from one piece into the next. */
    GAP_BYTES = WITH_ADDRESS_SANITIZER ? ALIGN_BYTES : 0,
    MIN_CHUNK_BYTES = 64 * 1024,
    MAX_CHUNK_BYTES = 4 * 1024 * 1024,
};

struct pool_chunk {
    struct pool_chunk *next;
    size_t size_bytes;
};

_Static_assert(sizeof(struct pool_chunk) % ALIGN_BYTES == 0, "pieces follow a chunk's head");

__attribute__((noreturn)) static void run_out(const struct pool *pool)
{
    static const char message[] = "gpuprof: out of memory\n";
    if (pool->out_of_memory)
        siglongjmp(*pool->out_of_memory, 1);
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(2);
}

static char *add_chunk(struct pool *pool, size_t bytes)
{
    size_t size_bytes = sizeof(struct pool_chunk) + bytes;
    if (pool->most_bytes && pool->total_bytes + size_bytes > pool->most_bytes)
        run_out(pool);
    struct pool_chunk *chunk =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED)
        run_out(pool);
    *chunk = (struct pool_chunk){pool->chunks, size_bytes};
    pool->chunks = chunk;
    pool->total_bytes += size_bytes;
    ASAN_POISON_MEMORY_REGION(chunk + 1, bytes);
    return (char *)(chunk + 1);
}

static char *take(struct pool *pool, size_t bytes)
{
    if (bytes > pool->left_bytes) {
        size_t chunk_bytes = pool->total_bytes + MIN_CHUNK_BYTES;
        if (chunk_bytes > MAX_CHUNK_BYTES)
            chunk_bytes = MAX_CHUNK_BYTES;
        if (bytes > chunk_bytes / 4)
            return add_chunk(pool, bytes);
        pool->left_bytes = 0;
        pool->next = add_chunk(pool, chunk_bytes - sizeof(struct pool_chunk));
        pool->left_bytes = chunk_bytes - sizeof(struct pool_chunk);
    }
    pool->next += bytes;
    pool->left_bytes -= bytes;
    return pool->next - bytes;
}

void *pool_alloc(struct pool *pool, size_t bytes)
{
    if (bytes > SIZE_MAX / 2)
        run_out(pool);
    size_t units = bytes ? (bytes + ALIGN_BYTES - 1) / ALIGN_BYTES : 1;
    char *piece = take(pool, units * ALIGN_BYTES + GAP_BYTES);
    ASAN_UNPOISON_MEMORY_REGION(piece, bytes);
    return piece;
}

void *pool_array(struct pool *pool, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        run_out(pool);
    return pool_alloc(pool, bytes);
}

char *pool_text(struct pool *pool, const char *text)
{
    return text ? pool_text_bytes(pool, text, strlen(text)) : NULL;
}

char *pool_text_bytes(struct pool *pool, const char *text, size_t length)
{
    char *copy = pool_alloc(pool, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

struct pool *pool_child(struct pool *parent)
{
    struct pool *child = pool_alloc(parent, sizeof *child);
    *child = (struct pool){.most_bytes = parent->most_bytes,
                           .out_of_memory = parent->out_of_memory,
                           .next_sibling = parent->first_child};
    return parent->first_child = child;
}

void pool_free(struct pool *pool)
{
    for (struct pool *child = pool->first_child; child; child = child->next_sibling)
        pool_free(child);
    while (pool->chunks) {
        struct pool_chunk *chunk = pool->chunks;
        pool->chunks = chunk->next;
        ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size_bytes);
        munmap(chunk, chunk->size_bytes);
    }
    *pool = (struct pool){.most_bytes = pool->most_bytes,
                          .out_of_memory = pool->out_of_memory,
                          .next_sibling = pool->next_sibling};
}

void pool_rewind(struct pool *pool)
{
    struct pool_chunk *chunk = pool->chunks;
    if (!chunk || chunk->next || chunk->size_bytes != MAX_CHUNK_BYTES || !pool->next) {
        pool_free(pool);
        pool->next = add_chunk(pool, MAX_CHUNK_BYTES - sizeof *chunk);
    } else {
        for (; pool->first_child; pool->first_child = pool->first_child->next_sibling)
            pool_free(pool->first_child);
        size_t used_bytes = (size_t)(pool->next - (char *)(chunk + 1));
        ASAN_UNPOISON_MEMORY_REGION(chunk + 1, used_bytes);
        pool->next = memset(chunk + 1, 0, used_bytes);
        ASAN_POISON_MEMORY_REGION(chunk + 1, used_bytes);
    }
    pool->left_bytes = MAX_CHUNK_BYTES - sizeof *chunk;
}
