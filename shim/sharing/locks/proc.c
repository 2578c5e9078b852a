#include "sharing/locks/proc.h"

#include <string.h>
#include <sys/resource.h>
#include <time.h>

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
