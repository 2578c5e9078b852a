/* The sampler calls these from its own thread, so each thread keeps its own cached answers. */
#include "command/machine/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stat_line.h"
#include "command/os/clock.h"
#include "command/os/files.h"
#include "command/os/printf.h"

/* The kernel's fixed inode for the namespace from which every process can be seen. */
#define INITIAL_PID_NAMESPACE UINT64_C(0xEFFFFFFC)

/* Whether /proc belongs to our pid namespace. If not, its pids name other processes than ours. */
static bool proc_is_ours(void)
{
    static _Thread_local bool confirmed;
    char self[16] = "";
    if (!confirmed && readlink("/proc/self", self, sizeof self - 1) > 0)
        confirmed = strtol(self, NULL, 10) == getpid();
    return confirmed;
}

const char *proc_fault(void)
{
    if (proc_is_ours())
        return NULL;
    return access("/proc/stat", F_OK) == 0 || access("/proc/1", F_OK) == 0
               ? "is that of another pid namespace, so deaths and lock holders may be unknown, "
                 "and only the program itself can be ended; mount one for this namespace, as "
                 "unshare --mount-proc does"
               : "is not mounted, so arguments, deaths and lock holders may be unknown, and only "
                 "the program itself can be ended; mount it with: mount -t proc proc /proc";
}

bool proc_read(pid_t pid, struct proc_state *state)
{
    char path[64], text[2048];
    struct stat_line line;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    if (read_start(path, text, sizeof text) <= 0 || !stat_line_parse(text, &line) ||
        !proc_is_ours())
        return false;
    *state = (struct proc_state){
        .pid = pid,
        .parent = line.parent,
        .start_jiffies = line.start_jiffies,
        .wait_status = line.wait_status,
        /* The first thread may end before the others. */
        .has_ended = (line.state == 'Z' || line.state == 'X') && line.threads <= 1,
        .is_stopped = line.state == 'T' || line.state == 't',
        .has_one_thread = line.threads == 1,
    };
    return true;
}

bool proc_is_stopped(pid_t pid)
{
    struct proc_state state;
    return pid > 0 && proc_read(pid, &state) && state.is_stopped;
}

uint64_t proc_age_ns(uint64_t start_jiffies)
{
    uint64_t uptime_ns = clock_ns(CLOCK_BOOTTIME);
    uint64_t start_ns = start_jiffies * (uint64_t)(1000000000 / sysconf(_SC_CLK_TCK));
    return uptime_ns > start_ns ? uptime_ns - start_ns : 0;
}

bool pid_exists(pid_t pid)
{
    return pid > 0 && (kill(pid, 0) == 0 || errno != ESRCH);
}

/* Of struct proc_state. */
static struct list all_processes(struct pool *pool)
{
    struct list processes = {0};
    DIR *proc = opendir("/proc");
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        struct proc_state *state = pool_alloc(pool, sizeof *state);
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && proc_read(pid, state))
            list_append(pool, &processes, state);
    }
    if (proc)
        closedir(proc);
    return processes;
}

const char *proc_this_boot(void)
{
    static _Thread_local char boot_id[RECORD_BOOT_ID_BYTES];
    if (!*boot_id && read_start("/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id) > 0)
        boot_id[strcspn(boot_id, "\n")] = '\0';
    return boot_id;
}

bool proc_is_local(const struct record_process *identity)
{
    const char *boot_id = proc_this_boot();
    return *boot_id && strncmp(boot_id, identity->boot_id, RECORD_BOOT_ID_BYTES) == 0;
}

static uint64_t namespace_at(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_ino : 0;
}

bool proc_sees_whole_host(void)
{
    struct proc_state first;
    return namespace_at("/proc/self/ns/pid") == INITIAL_PID_NAMESPACE && proc_read(1, &first);
}

bool proc_shares_our_pids(const struct record_process *identity)
{
    static _Thread_local uint64_t ours;
    ours = ours ? ours : namespace_at("/proc/self/ns/pid");
    return proc_is_local(identity) && identity->pid_namespace == ours;
}

pid_t proc_innermost_pid(pid_t pid)
{
    char path[64], text[16384];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    char *line = read_start(path, text, sizeof text) > 0 ? strstr(text, "\nNSpid:\t") : NULL;
    if (!line)
        return pid;
    line[1 + strcspn(line + 1, "\n")] = '\0';
    return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}

/* Root's process may have become any user. One that cannot be seen may be anybody's. */
static bool is_of_another_user(pid_t pid, uid_t owner)
{
    char path[64];
    struct stat info;
    snprintf(path, sizeof path, "/proc/%d", pid);
    return owner != 0 && proc_is_ours() && stat(path, &info) == 0 && info.st_uid != owner;
}

struct sought {
    const struct record_process *identity;
    pid_t own_pid;
    uid_t owner;
};

static bool is_sought(const void *item, const void *key)
{
    const struct proc_state *state = item;
    const struct sought *sought = key;
    if (state->has_ended || is_of_another_user(state->pid, sought->owner) ||
        proc_innermost_pid(state->pid) != sought->own_pid)
        return false;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/pid", state->pid);
    /* 0 means that we may not read it, as for another user's process. That counts as a match. */
    uint64_t namespace = namespace_at(path);
    return namespace == 0 || namespace == sought->identity->pid_namespace;
}

static pid_t find_in_container(struct proc_scan *scan, const struct sought *sought)
{
    struct list processes = scan->is_made ? (struct list){0} : all_processes(scan->pool);
    for (size_t i = 0; i < processes.count; i++) {
        struct proc_state *state = processes.items[i];
        index_add(scan->pool, &scan->by_start, state->start_jiffies, state);
    }
    scan->is_made = true;
    const struct proc_state *found =
        index_find(&scan->by_start, sought->identity->start_jiffies, is_sought, sought);
    return found ? found->pid : 0;
}

enum record_liveness proc_locate_writer(struct proc_scan *scan,
                                        const struct record_process *identity, pid_t own_pid,
                                        uid_t owner, pid_t *pid)
{
    *pid = 0;
    if (!identity || own_pid <= 0 || !proc_is_local(identity))
        return PROCESS_UNKNOWN;
    struct proc_state state;
    if (!proc_shares_our_pids(identity)) {
        *pid = find_in_container(scan, &(struct sought){identity, own_pid, owner});
        if (*pid)
            return PROCESS_RUNNING;
        return proc_sees_whole_host() ? PROCESS_GONE : PROCESS_UNKNOWN;
    }
    if (is_of_another_user(own_pid, owner))
        return PROCESS_GONE;
    if (!proc_read(own_pid, &state))
        return kill(own_pid, 0) != 0 && errno == ESRCH ? PROCESS_GONE : PROCESS_UNKNOWN;
    if (state.has_ended ||
        (identity->start_jiffies && state.start_jiffies != identity->start_jiffies))
        return PROCESS_GONE;
    *pid = own_pid;
    return PROCESS_RUNNING;
}

enum record_liveness proc_locate(const struct record_process *identity, pid_t own_pid, pid_t *pid)
{
    struct pool pool = {0};
    enum record_liveness liveness =
        proc_locate_writer(&(struct proc_scan){.pool = &pool}, identity, own_pid, 0, pid);
    pool_free(&pool);
    return liveness;
}

struct index proc_children(struct pool *pool)
{
    struct index children = {0};
    siginfo_t info;
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return children;
    struct list processes = all_processes(pool);
    for (size_t i = 0; i < processes.count; i++) {
        struct proc_state *state = processes.items[i];
        if (state->parent == getpid())
            index_add(pool, &children, (uint64_t)state->pid, state);
    }
    return children;
}

struct list proc_descendants(struct pool *pool, const struct index *spared)
{
    struct list processes = all_processes(pool), descendants = {0};
    struct index by_pid = {0};
    for (size_t i = 0; i < processes.count; i++) {
        struct proc_state *state = processes.items[i];
        index_add(pool, &by_pid, (uint64_t)state->pid, state);
    }
    pid_t self = getpid();
    for (size_t i = 0; i < processes.count; i++) {
        const struct proc_state *state = processes.items[i], *ancestor = state;
        /* /proc is not read atomically, so a reused pid could form a cycle: bound the steps. */
        for (size_t steps = 0; ancestor && ancestor->parent != self; steps++)
            ancestor = steps < processes.count
                           ? index_find(&by_pid, (uint64_t)ancestor->parent, NULL, NULL)
                           : NULL;
        if (ancestor && !state->has_ended &&
            !index_find(spared, (uint64_t)ancestor->pid, NULL, NULL))
            list_append(pool, &descendants, processes.items[i]);
    }
    return descendants;
}

size_t proc_signal_descendants(int signal, const struct index *spared)
{
    struct pool pool = {0};
    struct list descendants = proc_descendants(&pool, spared);
    size_t count = 0;
    for (size_t i = 0; i < descendants.count; i++)
        count += kill(((const struct proc_state *)descendants.items[i])->pid, signal) == 0;
    pool_free(&pool);
    return count;
}
