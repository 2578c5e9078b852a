#include "cuda/driver/connections.h"

#include <stdlib.h>
#include <string.h>

#include "record/cuda.h"

enum { MOST_CONNECTIONS = 32 };

/*
 * The least that each variable has asked for, plus one; 0 if it was never set. Relaxed: the program
 * orders the making of a context and its use.
 */
static unsigned least_asked;
static unsigned least_asked_for_copies;

/* How the driver reads a value that is no number is not documented, so that counts as 0. */
static void check(const char *variable, unsigned *least)
{
    unsigned count = 0, before = __atomic_load_n(least, __ATOMIC_RELAXED);
    const char *text = getenv(variable);
    if (!text || !*text)
        return;
    text += strspn(text, " \t\n+");
    for (; *text >= '0' && *text <= '9' && count < MOST_CONNECTIONS; text++)
        count = 10 * count + (unsigned)(*text - '0');
    count = count < MOST_CONNECTIONS ? count : MOST_CONNECTIONS;
    if (!before || count + 1 < before)
        __atomic_store_n(least, count + 1, __ATOMIC_RELAXED);
}

void connections_check(void)
{
    check("CUDA_DEVICE_MAX_CONNECTIONS", &least_asked);
    check("CUDA_DEVICE_MAX_COPY_CONNECTIONS", &least_asked_for_copies);
}

static unsigned count_of(const unsigned *least)
{
    unsigned count = __atomic_load_n(least, __ATOMIC_RELAXED);
    return count ? count - 1 : CUDA_DEFAULT_CONNECTIONS;
}

unsigned connections_count(void)
{
    return count_of(&least_asked);
}

bool connections_are_few(void)
{
    return connections_count() < CUDA_DEFAULT_CONNECTIONS;
}

bool copy_connections_are_few(void)
{
    return count_of(&least_asked_for_copies) < CUDA_DEFAULT_CONNECTIONS;
}
