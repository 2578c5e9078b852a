/* The shim's own I/O, by sys_call. A failure returns minus the error number. */
#ifndef SHIM_CORE_SYS_H
#define SHIM_CORE_SYS_H

#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/sys_call.h"

static inline pid_t sys_getpid(void)
{
    return (pid_t)sys_call(SYS_getpid, 0, 0, 0, 0);
}

static inline pid_t sys_gettid(void)
{
    return (pid_t)sys_call(SYS_gettid, 0, 0, 0, 0);
}

static inline int sys_open(const char *path, int flags, mode_t mode)
{
    return (int)sys_call(SYS_openat, AT_FDCWD, (long)path, flags | O_CLOEXEC | O_NOCTTY, mode);
}

static inline void sys_close(int fd)
{
    sys_call(SYS_close, fd, 0, 0, 0);
}

static inline int sys_fstat(int fd, struct stat *info)
{
    *info = (struct stat){0};
    return (int)sys_call(SYS_fstat, fd, (long)info, 0, 0);
}

static inline int sys_stat(const char *path, struct stat *info)
{
    *info = (struct stat){0};
    return (int)sys_call(SYS_newfstatat, AT_FDCWD, (long)path, (long)info, 0);
}

/* As sys_stat, but of a link itself. */
static inline int sys_stat_link(int folder, const char *path, struct stat *info)
{
    *info = (struct stat){0};
    return (int)sys_call(SYS_newfstatat, folder, (long)path, (long)info, AT_SYMLINK_NOFOLLOW);
}

static inline int sys_unlink(const char *path)
{
    return (int)sys_call(SYS_unlinkat, AT_FDCWD, (long)path, 0, 0);
}

static inline int sys_rename(const char *from, const char *to)
{
    return (int)sys_call(SYS_renameat, AT_FDCWD, (long)from, AT_FDCWD, (long)to);
}

/* A set of signals as the kernel has it. */
static inline uint64_t sys_signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* Returns the mask that was in force. */
static inline uint64_t sys_block_signals(uint64_t signals)
{
    uint64_t old = 0;
    sys_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&signals, (long)&old, sizeof old);
    return old;
}

static inline void sys_restore_signals(uint64_t mask)
{
    sys_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask);
}

/* As mmap, for reading and writing. NULL on failure. */
void *sys_map(void *address, size_t bytes, int flags, int fd, off_t offset);
void sys_unmap(void *address, size_t bytes);

/* Reads the start of a file and ends it with a NUL. Returns the length. */
long sys_read_file(const char *path, char *text, size_t size);

/* Writes all of `data`. A closed pipe or a size limit raises no signal. Returns 0 when done. */
int sys_write_all(int fd, const void *data, size_t length);

/* A few words on an error number, of either sign. Unlike strerror, safe in a signal handler. */
const char *sys_error_text(int error);

#endif
