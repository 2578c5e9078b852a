/* How a program tells the check what it did. check/statements.py reads these lines. */
#ifndef TESTS_GPU_SAYS_H
#define TESTS_GPU_SAYS_H

#include <stdint.h>
#include <stdio.h>
#include <time.h>

static inline int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline void say(const char *key, long long value)
{
    printf("says %s %lld\n", key, value);
    fflush(stdout);
}

/* The last word of a program that has reached its end. */
static inline void say_loop_took(int64_t since_ns)
{
    say("loop_ns", now_ns() - since_ns);
}

#endif
