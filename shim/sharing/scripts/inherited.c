#include "sharing/scripts/inherited.h"

#include <poll.h>
#include <sys/select.h>
#include <unistd.h>

#include "base/path.h"
#include "core/clock.h"
#include "core/sys.h"
#include "history/locked.h"
#include "sharing/infer/classify.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/proc.h"
#include "sharing/scripts/family.h"
#include "sharing/scripts/keepers.h"
#include "sharing/scripts/notes.h"

enum { DESCRIPTORS_AT_ONCE = 256 };

static uint64_t inherited_ns;

/* A second descriptor with the same lock is one of the same open file. */
static struct open_file *find_twin(struct actor *actor, const struct lock_line *line)
{
    struct lock_line other;
    for (struct open_file *file = NULL; (file = open_file_next(file));)
        if ((file->flags & FILE_INHERITED) && proc_fd_lock(actor, 0, file->fd, &other) &&
            proc_same_lock(line, &other))
            return file;
    return NULL;
}

static void track_if_locked(struct actor *actor, int fd, const struct stat *info)
{
    struct lock_line line;
    if (!proc_fd_lock(actor, 0, fd, &line) || line.claim.family == CLAIM_POSIX)
        return;
    const char *path = proc_fd_path(actor, fd);
    if (!path || !lock_class_is_gpu(lock_class_of(path, info)))
        return;
    struct file_key key = file_key_of(path_base_name(path));
    struct open_file *file = find_twin(actor, &line);
    if (file)
        open_file_alias(file, fd);
    else if ((file = open_file_add(fd, info, key, false)))
        file->flags = FILE_INHERITED;
    inherited_ns = clock_now_ns();
    locked_inherit(true);
}

static void look_at(int fd)
{
    struct stat info;
    struct actor *actor =
        !fd_mark(fd) && sys_fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? actor_enter() : NULL;
    if (!actor)
        return;
    track_if_locked(actor, fd, &info);
    actor_leave(actor);
}

/*
 * Every process does this, and a first look into /proc costs a fifth of a small program's life. A
 * poll for no event tells which descriptors are open. Output is no lock, and is often a file.
 */
void inherited_start(void)
{
    if (!notes_are_possible())
        return;
    struct pollfd fds[DESCRIPTORS_AT_ONCE];
    for (int first = 0; first < FD_SETSIZE; first += DESCRIPTORS_AT_ONCE) {
        for (int i = 0; i < DESCRIPTORS_AT_ONCE; i++)
            fds[i] = (struct pollfd){.fd = first + i};
        /* If this fails, none is marked as closed. */
        sys_call(SYS_ppoll, (long)fds, DESCRIPTORS_AT_ONCE, (long)&(struct timespec){0}, 0);
        for (int i = 0; i < DESCRIPTORS_AT_ONCE; i++)
            if (fds[i].revents != POLLNVAL && fds[i].fd != STDOUT_FILENO &&
                fds[i].fd != STDERR_FILENO)
                look_at(fds[i].fd);
    }
}

void inherited_after_fork(void)
{
    if (fd_limit)
        inherited_ns = clock_now_ns();
}

bool inherited_lock(struct actor *actor, const struct open_file *file, struct lock_line *line)
{
    struct stat info;
    return (file->flags & FILE_INHERITED) && !file->holds && notes_are_possible() &&
           proc_fd_lock(actor, 0, file->fd, line) && line->claim.family != CLAIM_POSIX &&
           sys_fstat(file->fd, &info) == 0 && info.st_ino == file->inode;
}

/* Whether the taker still has the lock, or an ancestor that will answer for it in its turn. */
static bool is_with_an_elder(struct actor *actor, int fd, const struct lock_line *line)
{
    pid_t self = sys_getpid();
    pid_t elders[] = {(pid_t)sys_call(SYS_getppid, 0, 0, 0, 0), line->pid,
                      (pid_t)sys_call(SYS_getpgid, 0, 0, 0, 0)};
    for (size_t i = 0; i < sizeof elders / sizeof *elders; i++)
        if (elders[i] != self && proc_fd_shares(actor, elders[i], fd, line))
            return true;
    return proc_find_shared(actor, elders[0], line) >= 0;
}

static void report(struct actor *actor, const struct open_file *file, const struct lock_line *line,
                   enum keeper_state state, uint64_t now_ns)
{
    /* On btrfs and overlayfs, fdinfo and stat identify the file by different numbers. */
    struct record_claim claim = line->claim;
    claim.device = file->device;
    claim.inode = file->inode;
    const char *path = proc_fd_path(actor, file->fd);
    struct lock_file *lock = path ? lock_file_find(path, LOCK_CLASS_NAME) : NULL;
    struct record_keeper *keeper = lock && lock->path ? keepers_add(lock, &claim) : NULL;
    if (!keeper)
        return;
    keeper->locker = line->pid;
    keeper->seen.first_ns = inherited_ns;
    keeper->seen.last_ns = now_ns;
    keepers_publish(keeper, state);
}

void inherited_let_go(struct actor *actor, const struct open_file *file)
{
    struct lock_line line;
    if (inherited_lock(actor, file, &line) && !is_with_an_elder(actor, file->fd, &line)) {
        report(actor, file, &line, KEEPER_CLOSED, clock_now_ns());
        locked_inherit(false);
    }
}

void inherited_unlocked(struct actor *actor, const struct open_file *file,
                        const struct lock_line *line, const struct record_claim *claim,
                        uint64_t now_ns)
{
    locked_inherit(false);
    /* The script of a `flock -u 9` finds out for itself, as soon as that has ended. */
    if (family_role() != ROLE_FLOCK && claim->family == line->claim.family &&
        claim->first_byte <= line->claim.last_byte && line->claim.first_byte <= claim->last_byte)
        report(actor, file, line, KEEPER_UNLOCKED, now_ns);
}
