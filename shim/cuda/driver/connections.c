#include "cuda/driver/connections.h"

#include <stdlib.h>
#include <string.h>

#include "record/cuda.h"

/* Relaxed: the program orders the making of a context and its use. */
static bool are_few;
static bool are_few_for_copies;

/* How the driver reads a value that is no number is not documented, so that counts as few. */
static bool asks_for_few(const char *variable)
{
    unsigned count = 0;
    const char *text = getenv(variable);
    if (!text || !*text)
        return false;
    text += strspn(text, " \t\n+");
    for (; *text >= '0' && *text <= '9' && count < CUDA_DEFAULT_CONNECTIONS; text++)
        count = 10 * count + (unsigned)(*text - '0');
    return count < CUDA_DEFAULT_CONNECTIONS;
}

void connections_check(void)
{
    if (asks_for_few("CUDA_DEVICE_MAX_CONNECTIONS"))
        __atomic_store_n(&are_few, true, __ATOMIC_RELAXED);
    if (asks_for_few("CUDA_DEVICE_MAX_COPY_CONNECTIONS"))
        __atomic_store_n(&are_few_for_copies, true, __ATOMIC_RELAXED);
}

bool connections_are_few(void)
{
    return __atomic_load_n(&are_few, __ATOMIC_RELAXED);
}

bool copy_connections_are_few(void)
{
    return __atomic_load_n(&are_few_for_copies, __ATOMIC_RELAXED);
}
