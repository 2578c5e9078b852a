#include "command/series/interrupt.h"

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };

static struct sigaction before[SIGNAL_COUNT];
static volatile sig_atomic_t received;

void interrupt_note(int signal)
{
    received = signal;
}

void interrupt_watch(void)
{
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        sigaction(signals[i], NULL, &before[i]);
        /* A signal that is ignored, as under nohup, must stay ignored, for the program too. */
        if (before[i].sa_handler != SIG_IGN)
            sigaction(signals[i],
                      &(struct sigaction){.sa_handler = interrupt_note, .sa_flags = SA_RESTART},
                      NULL);
    }
}

void interrupt_unwatch(void)
{
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        sigaction(signals[i], &before[i], NULL);
}

int interrupt_signal(void)
{
    return received;
}

static bool parent_is_shell(void)
{
    static const char *const shells[] = {"bash", "dash", "sh", "ksh", "ksh93", "mksh", "zsh"};
    char link[32], program[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", (int)getppid());
    if (readlink(link, program, sizeof program - 1) < 0)
        return false;
    for (size_t i = 0; i < sizeof shells / sizeof *shells; i++)
        if (strcmp(path_base_name(program), shells[i]) == 0)
            return true;
    return false;
}

void interrupt_tell_shell(int exit_code)
{
    if (received != SIGINT || exit_code != 128 + SIGINT || !parent_is_shell())
        return;
    fflush(NULL);
    raise(SIGINT);
}
