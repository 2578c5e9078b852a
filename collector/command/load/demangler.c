#include "command/load/demangler.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "report/labels/demangle.h"

enum {
    STACK_BYTES = 96 << 20, /* a name takes about 100 times its length */
    NAME_CPU_US = 250000,   /* a real one takes under a millisecond */
    MOST_GROWTH = 256,      /* back references can double the result with every few bytes */
    MOST_DEATHS = 8,        /* after these, names only get an outline */
};

static struct {
    pid_t pid; /* 0 while there is no child */
    int socket;
    int deaths;
} helper;

#ifdef HAVE_LIBIBERTY
/* Distributions differ in where they put libiberty's header, and a sysroot has none. */
enum { DMGL_PARAMS = 1 << 0, DMGL_NO_RECURSE_LIMIT = 1 << 18 };
int cplus_demangle_v3_callback(const char *name, int options,
                               void (*add)(const char *, size_t, void *), void *context);

struct bounded_text {
    struct text text;
    size_t most_bytes;
};

static void add_or_die(const char *bytes, size_t length, void *context)
{
    struct bounded_text *out = context;
    if (out->text.length + length > out->most_bytes)
        _exit(1);
    text_add_bytes(&out->text, bytes, length);
}

static const char *demangle_here(struct pool *pool, const char *name)
{
    struct bounded_text out = {{.pool = pool}, strlen(name) * MOST_GROWTH};
    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, add_or_die, &out)
               ? text_string(&out.text)
               : NULL;
}
#else
#define demangle_here demangle_by_runtime
#endif

static bool transfer(int socket, void *bytes, size_t length, bool is_outward)
{
    for (char *at = bytes; length > 0;) {
        ssize_t done =
            is_outward ? send(socket, at, length, MSG_NOSIGNAL) : recv(socket, at, length, 0);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        at += done;
        length -= (size_t)done;
    }
    return true;
}

static bool send_text(int socket, const char *text)
{
    size_t length = strlen(text);
    return transfer(socket, &length, sizeof length, true) &&
           transfer(socket, (char *)text, length, true);
}

/* NULL if the other side is gone. */
static const char *receive_text(struct pool *pool, int socket)
{
    size_t length;
    if (!transfer(socket, &length, sizeof length, false))
        return NULL;
    char *text = pool_alloc(pool, length + 1);
    return transfer(socket, text, length, false) ? text : NULL;
}

/* The child runs none of the command's signal handlers, and dies without a word or a core file. */
static void become_helper(void)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGPROF);
    signal(SIGPROF, SIG_DFL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_DUMPABLE, 0);
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < STACK_BYTES) {
        stack.rlim_cur = stack.rlim_max < STACK_BYTES ? stack.rlim_max : STACK_BYTES;
        setrlimit(RLIMIT_STACK, &stack);
    }
}

/* Answers each name with its plain form, or with "". */
static _Noreturn void serve(int socket)
{
    become_helper();
    struct pool pool = {0};
    for (const char *name; (name = receive_text(&pool, socket));) {
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = NAME_CPU_US}, NULL);
        const char *plain = demangle_here(&pool, name);
        if (!send_text(socket, plain ? plain : ""))
            break;
        if (pool.total_bytes > 1 << 20)
            pool_free(&pool);
    }
    _exit(0);
}

static bool start_helper(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t pid = fork();
    close(ends[pid != 0]);
    if (pid == 0)
        serve(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    helper.pid = pid;
    helper.socket = ends[0];
    return true;
}

static void stop_helper(void)
{
    if (!helper.pid)
        return;
    close(helper.socket);
    while (waitpid(helper.pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    helper.pid = 0;
}

static const char *ask_helper(struct pool *pool, const char *name)
{
    if (helper.deaths >= MOST_DEATHS)
        return NULL;
    bool is_asked = (helper.pid || start_helper()) && send_text(helper.socket, name);
    const char *plain = is_asked ? receive_text(pool, helper.socket) : NULL;
    if (!plain) {
        helper.deaths++;
        stop_helper();
    }
    return plain && *plain ? plain : NULL;
}

void demangler_begin(void)
{
    helper.deaths = 0;
    demangle_through(ask_helper);
}

void demangler_end(void)
{
    demangle_through(demangle_by_runtime);
    stop_helper();
}
