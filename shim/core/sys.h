/*
 * System calls for the shim's own use. They bypass libc, so they reach none of the shim's hooks,
 * leave errno alone and are no cancellation points. A failure returns minus the error number.
 */
#ifndef SHIM_CORE_SYS_H
#define SHIM_CORE_SYS_H

#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/types.h>

static inline long sys_call6(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
#error "gpuprof runs on x86-64 and aarch64"
#endif
}

static inline long sys_call(long number, long a, long b, long c, long d)
{
    return sys_call6(number, a, b, c, d, 0, 0);
}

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

/* Gives a file `length` bytes of real blocks at `offset`. A size limit raises no signal. */
int sys_reserve(int fd, off_t offset, off_t length);

/* A few words on an error number, of either sign. Unlike strerror, safe in a signal handler. */
const char *sys_error_text(int error);

#endif
