/* The start of a process's life: the library's constructor, and the child's side of a fork. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "core/export.h"
#include "core/looks.h"
#include "core/missed.h"
#include "core/names.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sources.h"
#include "core/symbols.h"
#include "core/sys.h"
#include "core/thread.h"
#include "core/warn.h"
#include "process/exit.h"
#include "process/inheritance.h"
#include "process/life.h"
#include "process/output.h"
#include "process/spawn.h"
#include "process/unseen_children.h"

/* Newer than the oldest glibc that the library is built for. */
pid_t _Fork(void);

static void after_fork(void)
{
    int saved_errno = errno;
    uint64_t mask = sys_block_signals(UINT64_MAX);
    recorder_pause();
    looks_after_fork();
    sources_after_fork();
    thread_after_fork();
    names_after_fork();
    missed_after_fork();
    life_after_fork();
    output_after_fork();
    spawn_after_fork();
    unseen_children_after_fork();
    stderr_drop_copy();
    recorder_after_fork();
    sys_restore_signals(mask);
    errno = saved_errno;
}

/* A fork that runs no pthread_atfork handlers. */
SHIM_EXPORT pid_t _Fork(void)
{
    __typeof__(_Fork) *next = NEXT(_Fork);
    sources_child_begins();
    pid_t pid = next ? next() : fork();
    if (pid == 0 && next && shim_enabled())
        after_fork();
    return pid;
}

/* glibc gives constructors the arguments of main. */
__attribute__((constructor)) static void start(int argc, char **argv)
{
    symbols_start_up();
    bool is_enabled = shim_enabled();
    inheritance_start_up(argv ? argv + argc + 1 : NULL);
    if (!is_enabled)
        return;
    int saved_errno = errno;
    recorder_start_up();
    thread_start_up();
    pthread_atfork(sources_child_begins, NULL, after_fork);
    exit_start_up();
    sources_start();
    errno = saved_errno;
}
