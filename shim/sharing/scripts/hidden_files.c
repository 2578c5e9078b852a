#include "sharing/scripts/hidden_files.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/hash.h"
#include "core/clock.h"
#include "core/folders.h"
#include "core/line.h"
#include "core/looks.h"
#include "core/procfs.h"
#include "core/settings.h"
#include "core/sys.h"
#include "record/folder.h"
#include "sharing/infer/classify.h"
#include "sharing/locks/proc.h"

enum {
    MAX_NAMES_TRIED = 256,
    /* A folder with a longer list of names is swept less often, at the same mean cost. */
    ALWAYS_SWEPT_BYTES = 64 * 1024,
    /* No one here can tell whether a process on another host or in a container is gone. */
    STALE_SECONDS = 24 * 60 * 60,
};

static const char *folder_path(void)
{
    const char *spool = setting(OPTION_SPOOL)->text;
    return spool ? spool : setting(OPTION_DIR)->text;
}

static uint32_t host_hash(struct actor *actor)
{
    struct utsname *names = (struct utsname *)actor->scratch;
    sys_call(SYS_uname, (long)names, 0, 0, 0);
    return text_hash(names->nodename);
}

static uint64_t own_place(struct actor *actor)
{
    return hash_number(host_hash(actor), proc_pid_namespace());
}

bool hidden_file_owner(struct actor *actor, pid_t pid, struct file_owner *owner)
{
    struct stat_line process;
    if (!proc_stat(actor, pid, &process))
        return false;
    *owner = (struct file_owner){FILE_OWNER_MAGIC, pid, own_place(actor), process.start_jiffies,
                                 clock_now_ns()};
    return true;
}

/*
 * Leaves the file's path in the scratch space. Returns 0 if it exists, else minus the error number.
 * The name has a hash of the host and the run, since pids collide among those that share a folder.
 * Anyone can foresee it, so in a sticky folder one that another user has taken is passed over.
 */
static int find(struct actor *actor, pid_t pid, const char *suffix)
{
    const char *run_id = setting(OPTION_RUN_ID)->text;
    uint32_t place = host_hash(actor) ^ text_hash(run_id ? run_id : "");
    for (uint32_t tries = 0; tries < MAX_NAMES_TRIED; tries++) {
        struct line path = line_start(actor->scratch, sizeof actor->scratch);
        line_add(&path, folder_path());
        line_add(&path, "/" RECORD_NOTES_PREFIX);
        line_add_number(&path, place + tries);
        line_add(&path, "-");
        line_add_number(&path, (uint64_t)pid);
        line_add(&path, suffix);
        struct stat info;
        int error = path.cut ? -ENAMETOOLONG : sys_stat_link(AT_FDCWD, path.text, &info);
        if (error || folders_is_own_file(&info))
            return error;
        if (!folders_is_sticky(folder_path()))
            break;
    }
    return -EEXIST;
}

bool hidden_file_exists(struct actor *actor, pid_t pid, const char *suffix)
{
    return find(actor, pid, suffix) == 0;
}

int hidden_file_open(struct actor *actor, pid_t pid, const char *suffix, int flags)
{
    int error = find(actor, pid, suffix);
    if (error == -ENOENT && (flags & O_CREAT))
        error = looks_leave_no_file() ? folders_make_for(actor->scratch) : 0;
    return error ? error : folders_open_own_file(actor->scratch, flags);
}

void hidden_file_remove(struct actor *actor, const char *suffix)
{
    if (find(actor, sys_getpid(), suffix) == 0)
        sys_unlink(actor->scratch);
}

struct sweep {
    struct actor *actor;
    uint64_t place;
    time_t now_s;
};

static bool is_gone(struct actor *actor, pid_t pid)
{
    struct stat_line process;
    return sys_call(SYS_kill, pid, 0, 0, 0) == -ESRCH ||
           (proc_stat(actor, pid, &process) && process.state == 'Z' && process.threads <= 1);
}

static void sweep_file(int folder, const char *name, void *context)
{
    const struct sweep *sweep = context;
    struct stat info;
    if (strncmp(name, RECORD_NOTES_PREFIX, strlen(RECORD_NOTES_PREFIX)) != 0 ||
        sys_stat_link(folder, name, &info) != 0 || !folders_is_own_file(&info))
        return;
    int fd = (int)sys_call(SYS_openat, folder, (long)name,
                           O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0);
    if (fd < 0)
        return;
    struct file_owner owner = {0};
    sys_call(SYS_pread64, fd, (long)&owner, sizeof owner, 0);
    sys_close(fd);
    bool is_here = owner.magic == FILE_OWNER_MAGIC && owner.place == sweep->place && owner.pid > 0;
    if (is_here ? is_gone(sweep->actor, owner.pid) : sweep->now_s - info.st_mtime > STALE_SECONDS)
        sys_call(SYS_unlinkat, folder, (long)name, 0, 0);
}

void hidden_files_sweep(struct actor *actor)
{
    struct stat folder;
    struct timespec now = {0};
    if (sys_stat(folder_path(), &folder) != 0 ||
        hash_number(0, clock_now_ns()) % (uint64_t)(folder.st_size / ALWAYS_SWEPT_BYTES + 1))
        return;
    clock_gettime(CLOCK_REALTIME, &now);
    folders_visit(folder_path(), sweep_file, &(struct sweep){actor, own_place(actor), now.tv_sec});
}
