#include "command/os/errand.h"

#include <signal.h>

#include "command/os/clock.h"

enum { NS_PER_S = 1000000000, SHORT_WAIT_NS = 100000000, ERRAND_STACK_BYTES = 256 * 1024 };

bool errand_start(pthread_t *errand, void *(*work)(void *context), void *context)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, ERRAND_STACK_BYTES);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(errand, &attributes, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return !error;
}

bool errand_is_back(pthread_t errand, uint64_t wait_ns)
{
    uint64_t ns = clock_ns(CLOCK_REALTIME) + wait_ns;
    struct timespec until = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    return pthread_timedjoin_np(errand, NULL, &until) == 0;
}

/* It counts short waits, so that time spent suspended uses up next to no patience. */
bool errand_await(pthread_t errand, int64_t *patience_ns)
{
    for (;; *patience_ns -= SHORT_WAIT_NS) {
        if (errand_is_back(errand, *patience_ns > 0 ? SHORT_WAIT_NS : 0))
            return true;
        if (*patience_ns <= 0)
            break;
    }
    pthread_detach(errand);
    return false;
}
