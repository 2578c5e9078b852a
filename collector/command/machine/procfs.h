/* What /proc says of this host and its processes. */
#ifndef COMMAND_MACHINE_PROCFS_H
#define COMMAND_MACHINE_PROCFS_H

#include <sys/types.h>

#include "record/process.h"
#include "report/merge/record.h"

struct proc_state {
    pid_t pid;
    pid_t parent;
    uint64_t start_jiffies;
    int wait_status; /* of one that has ended and awaits its parent; 0 if we may not know */
    bool has_ended;
    bool is_stopped;
    bool has_one_thread;
};

/* NULL if /proc is usable. Else what is wrong and what to do, worded to follow "/proc". */
const char *proc_fault(void);

/* False if there is no such process, or it is hidden from us. */
bool proc_read(pid_t pid, struct proc_state *state);

/* False for a pid of 0. */
bool proc_is_stopped(pid_t pid);

/* Its pid in the innermost namespace that it is in. */
pid_t proc_innermost_pid(pid_t pid);

/* The time since a process started. */
uint64_t proc_age_ns(uint64_t start_jiffies);

/* Whether any process has the pid, even a zombie or one that /proc hides. */
bool pid_exists(pid_t pid);

/* "" if it is not known. */
const char *proc_this_boot(void);

/* Whether the process ran under this kernel, since its last boot: then it shares our clock. */
bool proc_is_local(const struct record_process *identity);

/* False inside a container, and where /proc hides the processes of other users. */
bool proc_sees_whole_host(void);

/* Whether the process is local (proc_is_local) and in our pid namespace. */
bool proc_shares_our_pids(const struct record_process *identity);

/*
 * Looks for the process that has `own_pid` in its own pid namespace. If it is running, `pid` is its
 * number here; else 0.
 */
enum record_liveness proc_locate(const struct record_process *identity, pid_t own_pid, pid_t *pid);

/* Spares a look at every process for each that is sought in a container. Set `pool`. */
struct proc_scan {
    struct pool *pool;
    bool is_made;
    struct index by_start; /* of struct proc_state */
};

/*
 * As proc_locate, for a record that may be forged: a process counts only if it could have made a
 * file of `owner`.
 */
enum record_liveness proc_locate_writer(struct proc_scan *scan,
                                        const struct record_process *identity, pid_t own_pid,
                                        uid_t owner, pid_t *pid);

/* The pids of this process's children, as keys. */
struct index proc_children(struct pool *pool);

/*
 * The living descendants of this process, of struct proc_state. The pids that are keys of `spared`
 * are left out, with their descendants.
 */
struct list proc_descendants(struct pool *pool, const struct index *spared);

/* Sends a signal to each of those, and counts them. */
size_t proc_signal_descendants(int signal, const struct index *spared);

#endif
