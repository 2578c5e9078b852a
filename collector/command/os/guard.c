#include "command/os/guard.h"

#include <signal.h>
#include <sys/time.h>

#include "command/os/clock.h"

enum { OUT_OF_MEMORY = 1, OUT_OF_TIME, US_PER_S = 1000000, AGAIN_US = 10000 };

static const char too_slow[] = "takes too long to read";

static _Thread_local sigjmp_buf *volatile way_out;

/* If another thread gets the signal, it comes again. */
static void give_up(int signal)
{
    (void)signal;
    if (way_out)
        siglongjmp(*way_out, OUT_OF_TIME);
}

static void set_timer(int64_t ns)
{
    int64_t us = (ns + 999) / 1000;
    struct itimerval timer = {{0, us ? AGAIN_US : 0}, {us / US_PER_S, us % US_PER_S}};
    setitimer(ITIMER_VIRTUAL, &timer, NULL);
}

static void prepare_signal(void)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGVTALRM);
    struct sigaction action = {.sa_handler = give_up, .sa_flags = SA_RESTART};
    sigaction(SIGVTALRM, &action, NULL);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
}

static const char *attempt(struct pool *pool, const char *(*work)(void *context), void *context)
{
    sigjmp_buf jump;
    switch (sigsetjmp(jump, 0)) {
    case OUT_OF_MEMORY:
        way_out = NULL;
        return "takes too much memory to read";
    case OUT_OF_TIME:
        way_out = NULL;
        return too_slow;
    }
    way_out = pool->out_of_memory = &jump;
    const char *fault = work(context);
    way_out = NULL;
    return fault;
}

const char *guarded(struct pool *pool, int64_t *allowance_ns, const char *(*work)(void *context),
                    void *context)
{
    if (*allowance_ns <= 0)
        return too_slow;
    uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    prepare_signal();
    set_timer(*allowance_ns);
    const char *fault = attempt(pool, work, context);
    set_timer(0);
    pool->out_of_memory = NULL;
    *allowance_ns -= (int64_t)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
    return fault;
}
