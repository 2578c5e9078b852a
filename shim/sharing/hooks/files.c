/* The hooks of calls that open, read, write and rename files. */
#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/settings.h"
#include "sharing/hooks/file_calls.h"
#include "sharing/hooks/hook.h"

#define OPEN_HOOK(name, parameters, arguments, open_flags)                                         \
    HOOK(int, name, parameters, arguments, !shim_known_disabled())                                 \
    {                                                                                              \
        uint64_t start_ns = path_call_begin();                                                     \
        int fd = next arguments;                                                                   \
        if (fd >= 0)                                                                               \
            file_opened(fd, path, open_flags, start_ns);                                           \
        else                                                                                       \
            file_open_failed(path, open_flags, errno, start_ns);                                   \
        return fd;                                                                                 \
    }

enum { CREAT_FLAGS = O_WRONLY | O_CREAT | O_TRUNC, TEMPORARY_FLAGS = O_RDWR | O_CREAT | O_EXCL };

/* A file system that cannot sync, or a call that is to be made again, has lost nothing. */
static inline bool is_lost(enum event_kind kind)
{
    return kind != EVENT_READ && errno != EINTR && errno != EAGAIN && errno != EINVAL;
}

/* A write to a file that stops short of `wanted` has met a full disk or a limit. */
#define CHECKED_HOOK(type, name, parameters, arguments, kind, wanted)                              \
    HOOK(type, name, parameters, arguments, fd_mark(fd) > 0)                                       \
    {                                                                                              \
        uint64_t start_ns = file_access_begin(fd);                                                 \
        type result = next arguments;                                                              \
        if (start_ns && (result >= 0 || is_lost(kind)))                                            \
            file_access_end(fd, kind, result < (ssize_t)(wanted), start_ns);                       \
        return result;                                                                             \
    }

#define ACCESS_HOOK(type, name, parameters, arguments, kind)                                       \
    CHECKED_HOOK(type, name, parameters, arguments, kind, 0)
#define WRITE_HOOK(name, parameters, arguments)                                                    \
    CHECKED_HOOK(ssize_t, name, parameters, arguments, EVENT_WRITE, n)

#define RENAME_HOOK(name, parameters, arguments, new_folder)                                       \
    HOOK(int, name, parameters, arguments, actor_self)                                             \
    {                                                                                              \
        uint64_t start_ns = path_call_begin();                                                     \
        int result = next arguments;                                                               \
        file_renamed(from, new_folder, to, result ? errno : 0, start_ns);                          \
        return result;                                                                             \
    }

// clang-format off
/* open is variadic, but x86-64 and AArch64 pass its optional mode like a named argument. */
OPEN_HOOK(open,         (const char *path, int flags, mode_t mode), (path, flags, mode), flags)
OPEN_HOOK(open64,       (const char *path, int flags, mode_t mode), (path, flags, mode), flags)
OPEN_HOOK(openat,       (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode), flags)
OPEN_HOOK(openat64,     (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode), flags)
OPEN_HOOK(__open_2,     (const char *path, int flags), (path, flags), flags)
OPEN_HOOK(__open64_2,   (const char *path, int flags), (path, flags), flags)
OPEN_HOOK(__openat_2,   (int at, const char *path, int flags), (at, path, flags), flags)
OPEN_HOOK(__openat64_2, (int at, const char *path, int flags), (at, path, flags), flags)
OPEN_HOOK(creat,        (const char *path, mode_t mode), (path, mode), CREAT_FLAGS)
OPEN_HOOK(creat64,      (const char *path, mode_t mode), (path, mode), CREAT_FLAGS)
OPEN_HOOK(mkstemp,      (char *path), (path), TEMPORARY_FLAGS)
OPEN_HOOK(mkstemp64,    (char *path), (path), TEMPORARY_FLAGS)
OPEN_HOOK(mkostemp,     (char *path, int flags), (path, flags), TEMPORARY_FLAGS)
OPEN_HOOK(mkostemp64,   (char *path, int flags), (path, flags), TEMPORARY_FLAGS)
OPEN_HOOK(mkstemps,     (char *path, int suffix), (path, suffix), TEMPORARY_FLAGS)
OPEN_HOOK(mkstemps64,   (char *path, int suffix), (path, suffix), TEMPORARY_FLAGS)

ACCESS_HOOK(ssize_t, read,          (int fd, void *to, size_t n), (fd, to, n), EVENT_READ)
ACCESS_HOOK(ssize_t, __read_chk,    (int fd, void *to, size_t n, size_t room), (fd, to, n, room), EVENT_READ)
ACCESS_HOOK(ssize_t, pread,         (int fd, void *to, size_t n, off_t at), (fd, to, n, at), EVENT_READ)
ACCESS_HOOK(ssize_t, pread64,       (int fd, void *to, size_t n, off_t at), (fd, to, n, at), EVENT_READ)
ACCESS_HOOK(ssize_t, __pread_chk,   (int fd, void *to, size_t n, off_t at, size_t room), (fd, to, n, at, room), EVENT_READ)
ACCESS_HOOK(ssize_t, __pread64_chk, (int fd, void *to, size_t n, off_t at, size_t room), (fd, to, n, at, room), EVENT_READ)
ACCESS_HOOK(ssize_t, readv,         (int fd, const struct iovec *to, int n), (fd, to, n), EVENT_READ)
ACCESS_HOOK(ssize_t, preadv,        (int fd, const struct iovec *to, int n, off_t at), (fd, to, n, at), EVENT_READ)
ACCESS_HOOK(ssize_t, preadv64,      (int fd, const struct iovec *to, int n, off_t at), (fd, to, n, at), EVENT_READ)
WRITE_HOOK(write,    (int fd, const void *from, size_t n), (fd, from, n))
WRITE_HOOK(pwrite,   (int fd, const void *from, size_t n, off_t at), (fd, from, n, at))
WRITE_HOOK(pwrite64, (int fd, const void *from, size_t n, off_t at), (fd, from, n, at))
ACCESS_HOOK(ssize_t, writev,        (int fd, const struct iovec *from, int n), (fd, from, n), EVENT_WRITE)
ACCESS_HOOK(ssize_t, pwritev,       (int fd, const struct iovec *from, int n, off_t at), (fd, from, n, at), EVENT_WRITE)
ACCESS_HOOK(ssize_t, pwritev64,     (int fd, const struct iovec *from, int n, off_t at), (fd, from, n, at), EVENT_WRITE)
ACCESS_HOOK(int,     ftruncate,     (int fd, off_t length), (fd, length), EVENT_WRITE)
ACCESS_HOOK(int,     ftruncate64,   (int fd, off_t length), (fd, length), EVENT_WRITE)
ACCESS_HOOK(int,     fsync,         (int fd), (fd), EVENT_SYNC)
ACCESS_HOOK(int,     fdatasync,     (int fd), (fd), EVENT_SYNC)

RENAME_HOOK(rename,    (const char *from, const char *to), (from, to), AT_FDCWD)
RENAME_HOOK(renameat,  (int from_at, const char *from, int to_at, const char *to), (from_at, from, to_at, to), to_at)
RENAME_HOOK(renameat2, (int from_at, const char *from, int to_at, const char *to, unsigned flags), (from_at, from, to_at, to, flags), to_at)
// clang-format on
