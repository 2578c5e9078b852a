#include "base/peek.h"

#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>

#include "base/sys_call.h"

static void name_memory_of(int pid, char *path)
{
    char digits[12] = "";
    char *first = digits + sizeof digits - 1;
    for (unsigned rest = (unsigned)pid; rest > 0; rest /= 10)
        *--first = (char)('0' + rest % 10);
    stpcpy(stpcpy(stpcpy(path, "/proc/"), pid ? first : "self"), "/mem");
}

/* The file comes first, since a seccomp filter may kill a process for process_vm_readv. */
struct peek peek_open(int pid)
{
    char path[32];
    name_memory_of(pid, path);
    int fd = (int)sys_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0);
    return (struct peek){pid || fd >= 0 ? pid : (int)sys_call(SYS_getpid, 0, 0, 0, 0), fd};
}

void peek_close(const struct peek *peek)
{
    if (peek->fd >= 0)
        sys_call(SYS_close, peek->fd, 0, 0, 0);
}

bool peek_read(const struct peek *peek, uint64_t address, void *to, size_t bytes)
{
    if (peek->fd >= 0)
        return sys_call(SYS_pread64, peek->fd, (long)to, (long)bytes, (long)address) == (long)bytes;
    /* A process that has changed its user may not open its own file, but may do this. */
    struct iovec local = {to, bytes}, remote = {(void *)(uintptr_t)address, bytes};
    return sys_call6(SYS_process_vm_readv, peek->pid, (long)&local, 1, (long)&remote, 1, 0) ==
           (long)bytes;
}
