#include "sharing/locks/proc.h"

#include <dirent.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "core/procfs.h"
#include "core/sys.h"

const char *proc_fd_path(struct actor *actor, int fd)
{
    static const char deleted[] = " (deleted)";
    const long deleted_length = sizeof deleted - 1;
    char link[PROC_PATH_BYTES];
    char *path = actor->scratch;
    long length = sys_call(SYS_readlinkat, AT_FDCWD, (long)proc_path(link, 0, "fd/", fd),
                           (long)path, sizeof actor->scratch - 1);
    if (length <= 0)
        return NULL;
    path[length] = '\0';
    if (length > deleted_length && strcmp(path + length - deleted_length, deleted) == 0)
        path[length - deleted_length] = '\0';
    return path;
}

bool proc_fd_lock(struct actor *actor, pid_t pid, int fd, struct lock_line *line)
{
    char path[PROC_PATH_BYTES];
    const char *text = actor->scratch;
    return fd >= 0 &&
           sys_read_file(proc_path(path, pid, "fdinfo/", fd), actor->scratch,
                         sizeof actor->scratch) > 0 &&
           lock_line_next_in_fdinfo(&text, line);
}

bool proc_fd_shares(struct actor *actor, pid_t pid, int fd, const struct lock_line *own)
{
    struct lock_line line;
    return pid > 0 && proc_fd_lock(actor, pid, fd, &line) && proc_same_lock(own, &line);
}

static void start_walk(struct proc_walk *walk, const char *path)
{
    *walk = (struct proc_walk){.folder = sys_open(path, O_RDONLY | O_DIRECTORY, 0)};
}

void proc_walk_pids(struct proc_walk *walk, pid_t first)
{
    /* Linux lists a process at an offset a little above its pid, so this skips only lower ones. */
    start_walk(walk, "/proc");
    sys_call(SYS_lseek, walk->folder, first, SEEK_SET, 0);
}

void proc_walk_fds(struct proc_walk *walk, pid_t pid)
{
    char path[PROC_PATH_BYTES];
    start_walk(walk, proc_path(path, pid, "fd", -1));
}

/* -1 if the text does not start with a digit. */
static int number_in(const char *text)
{
    int number = -1;
    for (; *text >= '0' && *text <= '9' && number < INT_MAX / 10; text++)
        number = (number < 0 ? 0 : number * 10) + *text - '0';
    return number;
}

int proc_walk_next(struct proc_walk *walk)
{
    for (;;) {
        if (walk->at >= walk->length) {
            long length = sys_call(SYS_getdents64, walk->folder, (long)walk->entries,
                                   sizeof walk->entries, 0);
            if (length <= 0)
                return -1;
            walk->at = 0;
            walk->length = (unsigned)length;
        }
        const char *entry = (const char *)walk->entries + walk->at;
        unsigned short bytes;
        memcpy(&bytes, entry + offsetof(struct dirent64, d_reclen), sizeof bytes);
        walk->at += bytes;
        int number = number_in(entry + offsetof(struct dirent64, d_name));
        if (number >= 0)
            return number;
    }
}

void proc_walk_end(struct proc_walk *walk)
{
    if (walk->folder >= 0)
        sys_close(walk->folder);
}

int proc_find_shared(struct actor *actor, pid_t pid, const struct lock_line *own)
{
    enum { MAX_DESCRIPTORS_SEARCHED = 256 };
    if (pid <= 0)
        return -1;
    struct proc_walk walk;
    int found = -1;
    proc_walk_fds(&walk, pid);
    for (int fd, left = MAX_DESCRIPTORS_SEARCHED;
         found < 0 && left && (fd = proc_walk_next(&walk)) >= 0; left--)
        found = proc_fd_shares(actor, pid, fd, own) ? fd : -1;
    proc_walk_end(&walk);
    return found;
}

pid_t proc_last_pid(void)
{
    char text[16] = "";
    sys_read_file("/proc/sys/kernel/ns_last_pid", text, sizeof text);
    return number_in(text) > 0 ? number_in(text) : 0;
}

uint64_t proc_thread_switches(void)
{
    struct rusage usage = {0};
    sys_call(SYS_getrusage, RUSAGE_THREAD, (long)&usage, 0, 0);
    return (uint64_t)usage.ru_nvcsw;
}

struct thread_usage proc_thread_usage(void)
{
    struct timespec cpu = {0};
    sys_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (long)&cpu, 0, 0);
    return (struct thread_usage){(uint64_t)cpu.tv_sec * 1000000000 + (uint64_t)cpu.tv_nsec,
                                 proc_thread_switches()};
}

bool proc_stat(struct actor *actor, pid_t pid, struct stat_line *stat)
{
    char path[PROC_PATH_BYTES];
    proc_path(path, pid, "stat", -1);
    return sys_read_file(path, actor->scratch, sizeof actor->scratch) > 0 &&
           stat_line_parse(actor->scratch, stat);
}
