/* Work on hostile input is given up, and leaves nothing behind. */
#include <criterion/criterion.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "command/os/clock.h"
#include "command/os/guard.h"

#define MINUTE_NS INT64_C(60000000000)

/* ThreadSanitizer holds a signal back until a call or an atomic. */
static const char *spin(void *turns)
{
    while (__atomic_add_fetch((uint64_t *)turns, 1, __ATOMIC_RELAXED))
        monotonic_ns();
    return NULL;
}

static const char *answer(void *fault)
{
    return fault;
}

Test(guard, work_that_never_ends_is_given_up_each_time_and_charged)
{
    struct pool pool = {0};
    for (int round = 0; round < 2; round++) {
        int64_t allowance_ns = 10000000;
        uint64_t turns = 0;
        cr_assert_str_eq(guarded(&pool, &allowance_ns, spin, &turns), "takes too long to read");
        cr_assert(turns > 0 && allowance_ns < 10000000);
    }
    cr_assert_str_eq(guarded(&pool, &(int64_t){0}, answer, NULL), "takes too long to read");
    cr_assert_null(guarded(&pool, &(int64_t){MINUTE_NS}, answer, NULL));
    cr_assert_str_eq(guarded(&pool, &(int64_t){MINUTE_NS}, answer, "is odd"), "is odd");
}

static void *child_memory;

static const char *hoard(void *pool)
{
    for (struct pool *child = pool_child(pool);;)
        child_memory = pool_alloc(child, 4096);
    return NULL;
}

Test(guard, a_child_pool_that_passes_the_limit_goes_with_its_parent)
{
    struct pool pool = {.most_bytes = 1 << 20};
    cr_assert_str_eq(guarded(&pool, &(int64_t){MINUTE_NS}, hoard, &pool),
                     "takes too much memory to read");
    void *page = (void *)((uintptr_t)child_memory & -(uintptr_t)getpagesize());
    cr_assert_eq(msync(page, 1, MS_ASYNC), 0);
    pool_free(&pool);
    cr_assert(msync(page, 1, MS_ASYNC) != 0 && errno == ENOMEM);
}

Test(guard, a_rewound_pool_gives_zeroes_again)
{
    static const size_t sizes[] = {100, 300000, 100, 9000000, 100, 300000};
    struct pool pool = {0};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        pool_rewind(&pool);
        char *bytes = pool_alloc(&pool, sizes[i]);
        cr_assert(!bytes[0] && !bytes[99] && !bytes[sizes[i] - 1]);
        bytes[0] = bytes[99] = bytes[sizes[i] - 1] = 1;
    }
    pool_free(&pool);
}
