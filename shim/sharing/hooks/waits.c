/* The hooks of calls that sleep, and of those that wait for a child. */
#include "sharing/hooks/waits.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>

#include "core/clock.h"
#include "core/settings.h"
#include "process/deaths.h"
#include "process/spawn.h"
#include "sharing/hooks/hook.h"
#include "sharing/locks/feed.h"
#include "sharing/scripts/family.h"
#include "sharing/scripts/notes.h"
#include "sharing/scripts/unseen.h"

/*
 * A child posts its note just before it exits. A sleep after that note which lasts this long is a
 * poll for the GPU, not a wait to reap the child.
 */
#define REAPING_NS UINT64_C(25000000)

/* Kept here, since the thread may have no actor. One word: thread storage is scarce. */
static __thread struct {
    uint64_t
        spawned_ns : 62;     /* when it last made a pipe, if it has reaped no child since; else 0 */
    uint64_t is_running : 1; /* the last wait call found a child still running */
    uint64_t has_piped : 1;  /* it has made a pipe since its last sleep, and may have notes */
} child __attribute__((tls_model("initial-exec")));

/* Python's wait with a timeout alternates WNOHANG and naps, which are not polls for the GPU. */
static bool is_nap(const struct actor *actor, const struct sharing_event *sleep)
{
    return child.is_running && child.spawned_ns &&
           (child.spawned_ns > actor->inference.waiter.now.last_try_ns ||
            ns_between(sleep->start_ns, sleep->end_ns) < REAPING_NS);
}

/* Returns the start of the sleep, or 0 if it is not to be counted. */
static uint64_t sleep_begin(void)
{
    uint64_t now_ns = clock_now_ns();
    struct actor *actor = actor_enter();
    if (!actor)
        return 0;
    unseen_check_watched(actor, now_ns);
    if (child.has_piped)
        family_before_sleep(actor);
    child.has_piped = false;
    /* A signal handler may sleep while its thread is blocked on a lock. */
    bool counts = !actor->blocked_on;
    if (counts)
        feed_announce(actor, CALL_SLEEPING, NULL, NULL);
    actor_leave(actor);
    return counts ? clock_now_ns() : 0;
}

static void sleep_end(uint64_t start_ns)
{
    struct sharing_event event = {EVENT_SLEEP, 0, start_ns, .end_ns = clock_now_ns()};
    struct actor *actor = start_ns ? actor_enter() : NULL;
    if (!actor)
        return;
    /* A shell checks on its jobs whatever its script does, and a query may be such a child. */
    if (child.is_running && !family_is_script() && !actor->inference.waiter.now.by_children)
        event.flags |= EVENT_MONITOR;
    if (is_nap(actor, &event))
        feed_announce(actor, CALL_NONE, NULL, NULL);
    else
        feed_event(actor, &event);
    child.is_running = false;
    family_show_wait(actor);
    unseen_skip_gap(actor);
    actor_leave(actor);
}

static inline bool may_be_poll(void)
{
    return child.has_piped || (actor_self && actor_is_attentive(actor_self));
}

#define SLEEP_HOOK(type, name, parameters, arguments)                                              \
    HOOK(type, name, parameters, arguments, may_be_poll())                                         \
    {                                                                                              \
        uint64_t start_ns = sleep_begin();                                                         \
        type result = next arguments;                                                              \
        sleep_end(start_ns);                                                                       \
        return result;                                                                             \
    }

static inline bool is_between_tries(void)
{
    const struct actor *actor = actor_self;
    if (!actor || actor->trial.hold)
        return false;
    const struct record_waiter *now = &actor->inference.waiter.now;
    /* Programs wait for much else in these calls, and nobody waits for an empty GPU. */
    if (now->state == WAITER_QUERIED && evidence_is_empty(&now->answer))
        return actor->trial.count;
    return actor->trial.count || (now->state != WAITER_IDLE && now->state != WAITER_HOLDING);
}

/* An event loop makes many calls that return early, so only a thread that polls shows each. */
struct pause sharing_pause_begin(void)
{
    if (!is_between_tries())
        return (struct pause){0};
    const struct record_waiter *now = &actor_self->inference.waiter.now;
    bool is_shown = now->polls && !(now->flags & WAITER_WATCHES);
    return (struct pause){is_shown ? sleep_begin() : clock_now_ns(), is_shown};
}

void sharing_pause_end(struct pause pause, bool has_run_out)
{
    if (!pause.start_ns)
        return;
    if (has_run_out) {
        sleep_end(pause.is_shown || sleep_begin() ? pause.start_ns : 0);
        return;
    }
    struct actor *actor = pause.is_shown ? actor_enter() : NULL;
    if (actor) {
        feed_announce(actor, CALL_NONE, NULL, NULL);
        actor_leave(actor);
    }
}

/* With no descriptors to wait for, such a call `is_sleep` however it ends. */
#define PAUSE_HOOK(name, parameters, arguments, is_sleep, has_limit)                               \
    HOOK(int, name, parameters, arguments,                                                         \
         (is_sleep) ? may_be_poll() : is_between_tries() && (has_limit))                           \
    {                                                                                              \
        struct pause pause =                                                                       \
            (is_sleep) ? (struct pause){sleep_begin(), true} : sharing_pause_begin();              \
        int result = next arguments;                                                               \
        sharing_pause_end(pause, (is_sleep) || result == 0);                                       \
        return result;                                                                             \
    }

static void after_wait(pid_t result, bool was_killed)
{
    if (result >= 0)
        child.is_running = result == 0;
    if (result > 0) {
        child.spawned_ns = 0;
        family_child_ended(was_killed);
    }
}

/* With WNOHANG, waitid succeeds also when no child has ended. */
static pid_t reaped_by_waitid(int result, const siginfo_t *info)
{
    return result != 0 ? -1 : info ? info->si_pid : 1;
}

#define WAIT_HOOK(type, name, parameters, arguments, note, reaped)                                 \
    HOOK(type, name, parameters, arguments, !shim_known_disabled())                                \
    {                                                                                              \
        type result = next arguments;                                                              \
        after_wait(reaped, note);                                                                  \
        return result;                                                                             \
    }

// clang-format off
SLEEP_HOOK(unsigned, sleep,      (unsigned seconds), (seconds))
SLEEP_HOOK(int, usleep,          (useconds_t length), (length))
SLEEP_HOOK(int, nanosleep,       (const struct timespec *length, struct timespec *left), (length, left))
SLEEP_HOOK(int, thrd_sleep,      (const struct timespec *length, struct timespec *left), (length, left))
SLEEP_HOOK(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *length, struct timespec *left), (clock, flags, length, left))

PAUSE_HOOK(select,        (int n, fd_set *in, fd_set *out, fd_set *other, struct timeval *length), (n, in, out, other, length), n == 0, length && (length->tv_sec || length->tv_usec))
PAUSE_HOOK(pselect,       (int n, fd_set *in, fd_set *out, fd_set *other, const struct timespec *length, const sigset_t *mask), (n, in, out, other, length, mask), n == 0, length && (length->tv_sec || length->tv_nsec))
PAUSE_HOOK(poll,          (struct pollfd *fds, nfds_t n, int length_ms), (fds, n, length_ms), n == 0, length_ms > 0)
PAUSE_HOOK(epoll_wait,    (int fd, struct epoll_event *events, int n, int length_ms), (fd, events, n, length_ms), false, length_ms > 0)
PAUSE_HOOK(epoll_pwait,   (int fd, struct epoll_event *events, int n, int length_ms, const sigset_t *mask), (fd, events, n, length_ms, mask), false, length_ms > 0)

WAIT_HOOK(pid_t, wait,    (int *status), (status), deaths_note_status(result, status), result)
WAIT_HOOK(pid_t, waitpid, (pid_t pid, int *status, int options), (pid, status, options), deaths_note_status(result, status), result)
WAIT_HOOK(pid_t, wait3,   (int *status, int options, struct rusage *usage), (status, options, usage), deaths_note_status(result, status), result)
WAIT_HOOK(pid_t, wait4,   (pid_t pid, int *status, int options, struct rusage *usage), (pid, status, options, usage), deaths_note_status(result, status), result)
WAIT_HOOK(int,   waitid,  (idtype_t type, id_t id, siginfo_t *info, int options), (type, id, info, options), deaths_note_info(result == 0 ? info : NULL), reaped_by_waitid(result, info))
WAIT_HOOK(int,   pclose,  (FILE *stream), (stream), false, 1)
// clang-format on

HOOK(int, system, (const char *command), (command), !shim_known_disabled())
{
    int status = spawn_system(next, command);
    after_wait(1, false);
    return status;
}

static void before_pipe(void)
{
    child.spawned_ns = clock_now_ns();
    child.has_piped = notes_are_possible();
    struct actor *actor = child.has_piped && actor_self ? actor_enter() : NULL;
    if (!actor)
        return;
    feed_expect_child(actor);
    actor_leave(actor);
}

HOOK(int, pipe, (int ends[2]), (ends), shim_enabled())
{
    before_pipe();
    return next(ends);
}

HOOK(int, pipe2, (int ends[2], int flags), (ends, flags), shim_enabled())
{
    before_pipe();
    return next(ends, flags);
}
