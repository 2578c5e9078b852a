#include "command/series/feeder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/machine/procfs.h"
#include "command/os/clock.h"

/* No event says that a pipe has been read. A nap is short against the time that has gone by. */
enum { NAP_SHARE = 256, SHORTEST_NAP_NS = 100000, LONGEST_NAP_NS = 100000000 };

/* Shared with the child. */
struct feeding {
    int64_t sent;
    int64_t waited_ns;
    /* The latest wait counts only once the program has read up to `awaited`. */
    int64_t latest_wait_ns;
    int64_t awaited;
};

struct playing {
    struct tape *tape;
    struct feeding *feeding;
    int pipe;
    int control;
    int64_t replayed_bytes; /* what earlier runs had fetched */
    bool is_over;
};

static int64_t read_so_far(const struct feeding *feeding, int pipe)
{
    int unread = 0;
    ioctl(pipe, FIONREAD, &unread);
    return feeding->sent - unread;
}

static void count_latest_wait(struct feeding *feeding, int64_t read_bytes)
{
    if (read_bytes >= feeding->awaited)
        feeding->waited_ns += feeding->latest_wait_ns;
    feeding->latest_wait_ns = 0;
}

static void await(struct playing *playing, int fd, short events, const struct timespec *timeout)
{
    struct pollfd fds[] = {{playing->control, POLLIN, 0}, {playing->pipe, 0, 0}, {fd, events, 0}};
    ppoll(fds, sizeof fds / sizeof *fds, timeout, NULL);
    char order;
    if (fds[0].revents && read(playing->control, &order, 1) != 1)
        playing->control = -1; /* gpuprof is gone */
    else if (fds[0].revents || fds[1].revents)
        playing->is_over = true;
}

/* To see more, the tape takes out what it has. That waits until the program has shown a use. */
static void await_reader(struct playing *playing)
{
    int64_t fetched = playing->tape->fetched;
    int64_t enough = fetched < TAPE_CHUNK_BYTES ? fetched : TAPE_CHUNK_BYTES;
    uint64_t start_ns = monotonic_ns();
    while (!playing->is_over && read_so_far(playing->feeding, playing->pipe) < enough) {
        uint64_t nap_ns = SHORTEST_NAP_NS + (monotonic_ns() - start_ns) / NAP_SHARE;
        await(playing, -1, 0,
              &(struct timespec){0, (long)(nap_ns < LONGEST_NAP_NS ? nap_ns : LONGEST_NAP_NS)});
    }
}

static void fetch_more(struct playing *playing)
{
    struct feeding *feeding = playing->feeding;
    await_reader(playing);
    uint64_t start_ns = monotonic_ns();
    bool is_late = false;
    for (; !playing->is_over && !tape_fetch(playing->tape); is_late = true)
        await(playing, playing->tape->source, POLLIN, NULL);
    if (playing->is_over || !is_late || read_so_far(feeding, playing->pipe) < feeding->sent)
        return;
    count_latest_wait(feeding, feeding->sent);
    feeding->latest_wait_ns = (int64_t)(monotonic_ns() - start_ns);
    /* Nothing shows that the end was read. It is assumed, unless an earlier run did without it. */
    bool needs_end = playing->tape->has_ended && feeding->sent > playing->replayed_bytes;
    feeding->awaited = needs_end ? feeding->sent : feeding->sent + 1;
}

static void send_more(struct playing *playing)
{
    await(playing, playing->pipe, POLLOUT, NULL);
    if (playing->is_over)
        return;
    ssize_t length = tape_play(playing->tape, playing->feeding->sent, playing->pipe);
    if (length > 0) {
        playing->feeding->sent += length;
    } else if (length == 0 || errno != EAGAIN) {
        playing->tape->error = length == 0 ? EIO : errno;
        playing->is_over = true;
    }
}

__attribute__((noreturn)) static void play(struct playing *playing)
{
    /* Renamed, so that `pkill gpuprof` does not cut the program's input short. */
    prctl(PR_SET_NAME, "input-feeder");
    memset(program_invocation_name, '-', strlen(program_invocation_name));
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        close(stream);
    fcntl(playing->pipe, F_SETFL, O_NONBLOCK);
    while (!playing->is_over) {
        if (playing->feeding->sent < playing->tape->fetched)
            send_more(playing);
        else if (playing->tape->has_ended)
            break;
        else
            fetch_more(playing);
    }
    _exit(0);
}

/* Ctrl-C reaches the child too, and the program may read on after it. */
static pid_t fork_without_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    /*
     * Without /proc, the job would take a child for one that the program left running. It does not
     * see one that has no exit signal.
     */
    pid_t pid = proc_fault() ? (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L) : fork();
    if (pid != 0)
        sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

static void release(const struct feeder *feeder)
{
    close(feeder->output);
    close(feeder->control);
    munmap(feeder->feeding, sizeof *feeder->feeding);
}

bool feeder_start(struct feeder *feeder, struct tape *tape)
{
    struct feeding *feeding =
        mmap(NULL, sizeof *feeding, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (feeding == MAP_FAILED)
        return false;
    int data[2] = {-1, -1}, control[2] = {-1, -1};
    bool is_ready = pipe2(data, O_CLOEXEC) == 0 &&
                    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0;
    *feeder = (struct feeder){data[0], is_ready ? fork_without_signals() : -1, control[0], feeding};
    int error = errno;
    if (feeder->pid == 0) {
        close(data[0]);
        close(control[0]);
        play(
            &(struct playing){tape, feeding, data[1], control[1], .replayed_bytes = tape->fetched});
    }
    close(data[1]);
    close(control[1]);
    if (feeder->pid < 0)
        release(feeder);
    errno = error;
    return feeder->pid > 0;
}

struct feeder_outcome feeder_stop(struct feeder *feeder)
{
    send(feeder->control, "", 1, MSG_NOSIGNAL);
    /* It fails for a child that ended early, which the job has reaped. */
    waitpid(feeder->pid, NULL, __WALL);
    int64_t read_bytes = read_so_far(feeder->feeding, feeder->output);
    count_latest_wait(feeder->feeding, read_bytes);
    struct feeder_outcome outcome = {read_bytes, feeder->feeding->waited_ns};
    release(feeder);
    return outcome;
}
