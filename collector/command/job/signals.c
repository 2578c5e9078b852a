#include "command/job/signals.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WITNESS_PATIENCE_NS = 20000000, ANSWER_PATIENCE_MS = 1000 };

static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGTERM,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGCONT};

void signals_start(struct signals *signals)
{
    *signals = (struct signals){.witness_fd = -1};
    sigemptyset(&signals->caught);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
        sigaddset(&signals->caught, passed_on[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&signals->caught, number);
    sigaddset(&signals->caught, SIGCHLD);
    sigaddset(&signals->caught, SIGPIPE);
    sigaddset(&signals->caught, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &signals->caught, &signals->mask_before);
    /* With SIGCHLD ignored, the kernel would discard the program's exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->child_action_before);
}

void signals_restore(const struct signals *signals)
{
    sigaction(SIGCHLD, &signals->child_action_before, NULL);
    sigprocmask(SIG_SETMASK, &signals->mask_before, NULL);
}

/* Answers, for each signal number that it is sent, whether it has had that signal too. */
__attribute__((noreturn)) static void be_witness(int fd)
{
    /* Renamed, so that `pkill gpuprof` misses the witness and is not taken for a group signal. */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, '-', strlen(program_invocation_name));
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (stream != fd)
            close(stream);
    for (unsigned char number; read(fd, &number, 1) == 1;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        bool had_it = sigtimedwait(&wanted, NULL, &(struct timespec){0, WITNESS_PATIENCE_NS}) > 0;
        if (write(fd, &had_it, 1) != 1)
            break;
    }
    _exit(0);
}

void signals_start_witness(struct signals *signals)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        be_witness(ends[1]);
    }
    close(ends[1]);
    signals->witness = pid > 0 ? pid : 0;
    signals->witness_fd = ends[0];
}

void signals_stop_witness(struct signals *signals)
{
    if (signals->witness) {
        kill(signals->witness, SIGKILL);
        waitpid(signals->witness, NULL, 0);
    }
    if (signals->witness_fd >= 0)
        close(signals->witness_fd);
    signals->witness = 0;
    signals->witness_fd = -1;
}

static bool reached_group(struct signals *signals, const siginfo_t *info)
{
    unsigned char number = (unsigned char)info->si_signo, had_it = false;
    struct pollfd answer = {signals->witness_fd, POLLIN, 0};
    if (!signals->witness || send(answer.fd, &number, 1, MSG_NOSIGNAL) != 1 ||
        poll(&answer, 1, ANSWER_PATIENCE_MS) != 1 || read(answer.fd, &had_it, 1) != 1)
        signals_stop_witness(signals);
    bool is_from_keyboard = info->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    return had_it || is_from_keyboard;
}

/* A signal that was ignored when we started, as under nohup, is no request to stop. */
static bool asks_to_stop(int number)
{
    struct sigaction action;
    return (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

struct signal_event signals_wait(struct signals *signals, uint64_t timeout_ns)
{
    siginfo_t info;
    struct timespec timeout = {(time_t)(timeout_ns / 1000000000), (long)(timeout_ns % 1000000000)};
    int number = sigtimedwait(&signals->caught, &info, &timeout);
    if (number <= 0 || number == SIGPIPE || number == SIGXFSZ)
        return (struct signal_event){0};
    if (number == SIGCHLD)
        return (struct signal_event){.number = number};
    return (struct signal_event){number, reached_group(signals, &info), asks_to_stop(number)};
}

bool signals_were_suspended(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

int signals_end(struct signals *signals)
{
    signals_stop_witness(signals);
    int stop = 0;
    for (int number; (number = sigtimedwait(&signals->caught, NULL, &(struct timespec){0})) > 0;)
        stop = asks_to_stop(number) ? number : stop;
    signals_restore(signals);
    return stop;
}
