#include "core/warn.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"
#include "core/line.h"
#include "core/private.h"
#include "core/sys.h"

enum {
    /* Out of the program's way, yet within the descriptor table that a process starts with. */
    COPY_FROM_FD = 60,
    WARNING_MAX_BYTES = 16 * 1024,
};

/* With the time of birth, since a new file may get the inode of one that was deleted. */
struct file_identity {
    bool exists;
    uint64_t device;
    uint64_t inode;
    uint64_t birth_ns;
};

static struct file_identity original;
static int copy_fd = -1;

static struct file_identity identify_plainly(int fd)
{
    struct stat info;
    bool exists = sys_fstat(fd, &info) == 0;
    return (struct file_identity){exists, info.st_dev, info.st_ino, 0};
}

static struct file_identity identify(int fd)
{
    struct statx info = {0};
    if (sys_call6(SYS_statx, fd, (long)"", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, (long)&info, 0))
        return identify_plainly(fd);
    uint64_t birth_ns = (uint64_t)info.stx_btime.tv_sec * 1000000000 + info.stx_btime.tv_nsec;
    return (struct file_identity){true, makedev(info.stx_dev_major, info.stx_dev_minor),
                                  info.stx_ino, info.stx_mask & STATX_BTIME ? birth_ns : 0};
}

static bool is_original(int fd)
{
    struct file_identity now = identify(fd);
    return original.exists && now.exists && now.device == original.device &&
           now.inode == original.inode && now.birth_ns == original.birth_ns;
}

void stderr_remember(void)
{
    original = identify(STDERR_FILENO);
}

/* Relaxed, here and below: the number is checked before each use. */
void stderr_keep_copy(void)
{
    if (__atomic_load_n(&copy_fd, __ATOMIC_RELAXED) >= 0 || !is_original(STDERR_FILENO))
        return;
    long fd = sys_call(SYS_fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, COPY_FROM_FD, 0);
    if (fd < 0)
        fd = sys_call(SYS_fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1, 0);
    __atomic_store_n(&copy_fd, (int)fd, __ATOMIC_RELAXED);
}

void stderr_drop_copy(void)
{
    int fd = __atomic_exchange_n(&copy_fd, -1, __ATOMIC_RELAXED);
    if (fd >= 0 && is_original(fd))
        sys_close(fd);
}

int stderr_find(void)
{
    if (is_original(STDERR_FILENO))
        return STDERR_FILENO;
    int fd = __atomic_load_n(&copy_fd, __ATOMIC_RELAXED);
    if (fd >= 0 && is_original(fd))
        return fd;
    /* Only the program's own terminal: a serial port or another's pty carries data. */
    pid_t group = 0;
    bool is_own_terminal = sys_call(SYS_ioctl, STDERR_FILENO, TIOCGSID, (long)&group, 0) == 0 &&
                           group == sys_call(SYS_getsid, 0, 0, 0, 0);
    return is_own_terminal ? STDERR_FILENO : -1;
}

void shim_warn(const char *first, ...)
{
    int fd = stderr_find();
    char *text = fd < 0 ? NULL : private_map(WARNING_MAX_BYTES);
    if (!text)
        return;
    struct line line = line_start(text, WARNING_MAX_BYTES);
    line_add(&line, "gpuprof: ");
    va_list parts;
    va_start(parts, first);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        line_add(&line, part);
    va_end(parts);
    mask_controls(text);
    size_t length = strlen(text);
    text[length] = '\n';
    sys_write_all(fd, text, length + 1);
    private_unmap(text, WARNING_MAX_BYTES);
}
