#include "sharing/scripts/keepers.h"

#include <string.h>
#include <sys/wait.h>

#include "core/clock.h"
#include "core/missed.h"
#include "core/procfs.h"
#include "core/recorder.h"
#include "core/sys.h"
#include "core/window.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/locking.h"
#include "sharing/locks/proc.h"

enum { MAX_ENTRIES = 256, MAX_PROCESSES_SEARCHED = 8192 };

/* Pids are given out in order, and no faster than this. So recent children have recent pids. */
enum { PIDS_AT_ONCE = 256, NS_PER_PID = 30000 };

static struct record_keeper *_Atomic entries[MAX_ENTRIES];
static atomic_uint entries_used;

/* Some sandboxes leave locks out of fdinfo, where a missing line then proves nothing. */
static atomic_bool are_locks_listed;

struct record_keeper *keepers_add(struct lock_file *lock, const struct record_claim *claim)
{
    const struct record_lock *named = window_is_open() ? lock_file_entry(lock) : NULL;
    if (!named)
        return NULL;
    unsigned number = entries_used++ % MAX_ENTRIES;
    struct record_keeper *keeper = entries[number];
    if (keeper) {
        missed_add(RECORD_MISSED_DETAIL, "GPU locks kept by a child, before the latest 256", 1);
        __atomic_exchange_n(&keeper->state, KEEPER_NONE, __ATOMIC_ACQUIRE);
        memset(&keeper->seen, 0, sizeof keeper->seen);
        keeper->gone_ns = 0;
    } else if ((keeper = recorder_alloc(sizeof *keeper))) {
        recorder_publish(keeper, RECORD_KEEPER, 0);
        entries[number] = keeper;
    } else {
        return NULL;
    }
    keeper->claim = *claim;
    keeper->claim.path = named->path;
    keeper->seen.uid = -1;
    return keeper;
}

void keepers_publish(struct record_keeper *keeper, enum keeper_state state)
{
    /* Release: a reader that sees the state sees the rest. */
    __atomic_store_n(&keeper->state, state, __ATOMIC_RELEASE);
}

static bool can_be_inherited(const struct hold *hold)
{
    return hold->is_gpu && hold->claim.family != CLAIM_POSIX && hold->file->first_child_ns;
}

static bool lists_a_lock(int fd)
{
    char path[PROC_PATH_BYTES];
    char text[128] = "";
    sys_read_file(proc_path(path, 0, "fdinfo/", fd), text, sizeof text);
    return strstr(text, "\nlock:");
}

void keepers_child_begins(void)
{
    for (struct open_file *file = NULL; (file = open_file_next(file));) {
        file->child_fd = file->fd;
        if (file->first_child_ns)
            continue;
        file->first_child_ns = clock_now_ns();
        if (file->holds && !are_locks_listed && lists_a_lock(file->fd))
            are_locks_listed = true;
    }
}

/* The lowest pid that a child which began at `since_ns` or later can have. */
static pid_t lowest_pid_since(uint64_t since_ns)
{
    uint64_t given = PIDS_AT_ONCE + ns_between(since_ns, clock_now_ns()) / NS_PER_PID;
    uint64_t last = (uint64_t)proc_last_pid();
    /* After the highest pid, the kernel goes on from 300. */
    return last > given + 300 ? (pid_t)(last - given) : 0;
}

static bool has_children(void)
{
    siginfo_t info;
    return sys_call(SYS_waitid, P_ALL, 0, (long)&info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/*
 * By pid, not by descent: a daemon is no longer its starter's child. Only a child is also searched
 * for a descriptor with another number, which is then put in `fd`. 0 if there is none.
 */
static pid_t find_keeper(struct actor *actor, const struct open_file *file,
                         const struct lock_line *own, int *fd)
{
    pid_t self = sys_getpid(), parent = (pid_t)sys_call(SYS_getppid, 0, 0, 0, 0);
    pid_t lowest = lowest_pid_since(file->first_child_ns), found = 0;
    bool may_be_child = has_children();
    struct proc_walk walk;
    proc_walk_pids(&walk, lowest);
    for (int pid, left = MAX_PROCESSES_SEARCHED;
         !found && left && (pid = proc_walk_next(&walk)) > 0; left--) {
        struct stat_line stat;
        if (pid < lowest || pid == self || pid == parent)
            continue;
        *fd = file->child_fd;
        if (proc_fd_shares(actor, pid, *fd, own) ||
            (may_be_child && proc_stat(actor, pid, &stat) && stat.parent == self &&
             (*fd = proc_find_shared(actor, pid, own)) >= 0))
            found = pid;
    }
    proc_walk_end(&walk);
    return found;
}

void keepers_search(struct actor *actor, const struct hold *hold)
{
    struct lock_line own;
    if (!can_be_inherited(hold) || !claim_can_be_traced(&hold->claim) ||
        !proc_fd_lock(actor, sys_getpid(), hold->file->fd, &own))
        return;
    int fd = -1;
    pid_t pid = find_keeper(actor, hold->file, &own, &fd);
    struct record_keeper *keeper = pid ? keepers_add(hold->lock, &hold->claim) : NULL;
    if (!keeper)
        return;
    keeper->locker = own.pid;
    keeper->fd = fd;
    keeper->seen.pid = pid;
    keeper->seen.first_ns = keeper->seen.last_ns = clock_now_ns();
    keepers_publish(keeper, KEEPER_FOUND);
}

static bool is_unlocked(struct actor *actor, int fd)
{
    char path[PROC_PATH_BYTES];
    return sys_read_file(proc_path(path, 0, "fdinfo/", fd), actor->scratch, sizeof actor->scratch) >
               0 &&
           !strstr(actor->scratch, "\nlock:");
}

void keepers_check_unlocked(struct actor *actor, const struct open_file *file)
{
    uint64_t now_ns = clock_now_ns();
    for (struct hold hold = {0}; hold_next(&hold, NULL, NULL);)
        if ((!file || hold.file == file) &&
            (hold.adopted || (are_locks_listed && can_be_inherited(&hold))) &&
            is_unlocked(actor, hold.file->fd))
            locking_release(actor, &hold, now_ns, now_ns, EVENT_INFERRED);
}

void keepers_after_fork(void)
{
    if (!entries_used)
        return;
    entries_used = 0;
    for (unsigned number = 0; number < MAX_ENTRIES; number++)
        entries[number] = NULL;
}
