/* Work that may block for good, done by a thread of its own so that the caller can give up on it.
 */
#ifndef COMMAND_OS_ERRAND_H
#define COMMAND_OS_ERRAND_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The thread blocks all signals. False if it cannot be started. */
bool errand_start(pthread_t *errand, void *(*work)(void *context), void *context);

/* Waits for its end, for at most `wait_ns`. If it is not back, it can be waited for again. */
bool errand_is_back(pthread_t errand, uint64_t wait_ns);

/*
 * Waits for its end, and takes the time from `patience_ns`. False once that is spent: the errand
 * may then go on at any time, so all that it uses must be left to it.
 */
bool errand_await(pthread_t errand, int64_t *patience_ns);

#endif
