/*
 * The hooks of stdio, whose inner calls to open, read and write reach no other hook. What fprintf
 * and its like leave in a buffer is seen when that is flushed.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>

#include "core/settings.h"
#include "sharing/hooks/file_calls.h"
#include "sharing/hooks/hook.h"

/* fileno would be a call, and sets errno for a stream that has no descriptor. */
static inline int stream_mark(const FILE *stream)
{
    return stream ? fd_mark(stream->_fileno) : 0;
}

/* Once set, it stays so, which also tells of a write that failed inside fprintf. */
static inline bool has_error(const FILE *stream)
{
    return stream->_flags & _IO_ERR_SEEN;
}

static int flags_of_mode(const char *mode)
{
    int access = strchr(mode, '+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    return access | (mode[0] == 'w' ? O_CREAT | O_TRUNC : mode[0] == 'a' ? O_CREAT : 0);
}

#define FOPEN_HOOK(name)                                                                           \
    HOOK(FILE *, name, (const char *path, const char *mode), (path, mode), !shim_known_disabled()) \
    {                                                                                              \
        uint64_t start_ns = path_call_begin();                                                     \
        FILE *stream = next(path, mode);                                                           \
        if (stream)                                                                                \
            file_opened(stream->_fileno, path, flags_of_mode(mode), start_ns);                     \
        else if (start_ns)                                                                         \
            file_open_failed(path, flags_of_mode(mode), errno, start_ns);                          \
        return stream;                                                                             \
    }

FOPEN_HOOK(fopen)
FOPEN_HOOK(fopen64)

HOOK(int, fclose, (FILE * stream), (stream), stream_mark(stream))
{
    int fd = stream->_fileno;
    uint64_t start_ns = __fpending(stream) ? file_access_begin(fd) : 0;
    if (start_ns)
        file_access_end(fd, EVENT_WRITE, false, start_ns);
    bool had_error = has_error(stream);
    struct closing closing = file_close_begin(fd);
    int result = next(stream);
    file_close_end(&closing, had_error || result != 0);
    return result;
}

HOOK(void, rewind, (FILE * stream), (stream), stream_mark(stream) > 0 && __fpending(stream))
{
    uint64_t start_ns = file_access_begin(stream->_fileno);
    next(stream);
    if (start_ns)
        file_access_end(stream->_fileno, EVENT_WRITE, false, start_ns);
}

#define ACCESS_HOOK(type, name, parameters, arguments, is_of_interest, fd, kind, has_failed)       \
    HOOK(type, name, parameters, arguments, is_of_interest)                                        \
    {                                                                                              \
        uint64_t start_ns = file_access_begin(fd);                                                 \
        type result = next arguments;                                                              \
        if (start_ns)                                                                              \
            file_access_end(fd, kind, has_failed, start_ns);                                       \
        return result;                                                                             \
    }

#define STREAM_HOOK(type, name, parameters, arguments, kind)                                       \
    ACCESS_HOOK(type, name, parameters, arguments, stream_mark(f) > 0, f->_fileno, kind,           \
                (kind) == EVENT_WRITE && has_error(f))

#define FLUSH_HOOK(name, parameters, arguments)                                                    \
    ACCESS_HOOK(int, name, parameters, arguments, stream_mark(f) > 0 && __fpending(f), f->_fileno, \
                EVENT_WRITE, has_error(f))

/* C cannot pass variable arguments on, so these go to the function that takes a list. */
#define VARIADIC_HOOK(name, parameters, list_name, arguments)                                      \
    SHIM_EXPORT int hook_##name parameters __asm__(#name);                                         \
    int hook_##name parameters                                                                     \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, format);                                                                    \
        int result = hook_##list_name(HOOK_LIST arguments, list);                                  \
        va_end(list);                                                                              \
        return result;                                                                             \
    }

// clang-format off
STREAM_HOOK(size_t,  fread,            (void *to, size_t size, size_t n, FILE *f), (to, size, n, f), EVENT_READ)
STREAM_HOOK(size_t,  __fread_chk,      (void *to, size_t room, size_t size, size_t n, FILE *f), (to, room, size, n, f), EVENT_READ)
STREAM_HOOK(char *,  fgets,            (char *to, int n, FILE *f), (to, n, f), EVENT_READ)
STREAM_HOOK(char *,  __fgets_chk,      (char *to, size_t room, int n, FILE *f), (to, room, n, f), EVENT_READ)
STREAM_HOOK(size_t,  fread_unlocked,   (void *to, size_t size, size_t n, FILE *f), (to, size, n, f), EVENT_READ)
STREAM_HOOK(char *,  fgets_unlocked,   (char *to, int n, FILE *f), (to, n, f), EVENT_READ)
STREAM_HOOK(size_t,  __fread_unlocked_chk, (void *to, size_t room, size_t size, size_t n, FILE *f), (to, room, size, n, f), EVENT_READ)
STREAM_HOOK(char *,  __fgets_unlocked_chk, (char *to, size_t room, int n, FILE *f), (to, room, n, f), EVENT_READ)
STREAM_HOOK(ssize_t, getline,          (char **to, size_t *room, FILE *f), (to, room, f), EVENT_READ)
STREAM_HOOK(ssize_t, getdelim,         (char **to, size_t *room, int end, FILE *f), (to, room, end, f), EVENT_READ)
STREAM_HOOK(ssize_t, __getdelim,       (char **to, size_t *room, int end, FILE *f), (to, room, end, f), EVENT_READ)
STREAM_HOOK(int,     fgetc,            (FILE *f), (f), EVENT_READ)
STREAM_HOOK(int,     getc,             (FILE *f), (f), EVENT_READ)
STREAM_HOOK(int,     __uflow,          (FILE *f), (f), EVENT_READ)
STREAM_HOOK(int,     vfscanf,          (FILE *f, const char *format, va_list list), (f, format, list), EVENT_READ)
STREAM_HOOK(int,     __isoc99_vfscanf, (FILE *f, const char *format, va_list list), (f, format, list), EVENT_READ)
STREAM_HOOK(int,     __isoc23_vfscanf, (FILE *f, const char *format, va_list list), (f, format, list), EVENT_READ)
STREAM_HOOK(size_t,  fwrite,           (const void *from, size_t size, size_t n, FILE *f), (from, size, n, f), EVENT_WRITE)
STREAM_HOOK(int,     fputs,            (const char *from, FILE *f), (from, f), EVENT_WRITE)

FLUSH_HOOK(fflush,   (FILE *f), (f))
FLUSH_HOOK(fflush_unlocked, (FILE *f), (f))
FLUSH_HOOK(fsetpos,  (FILE *f, const fpos_t *place), (f, place))
FLUSH_HOOK(fsetpos64, (FILE *f, const fpos64_t *place), (f, place))
FLUSH_HOOK(fseek,    (FILE *f, long offset, int whence), (f, offset, whence))
FLUSH_HOOK(fseeko,   (FILE *f, off_t offset, int whence), (f, offset, whence))
FLUSH_HOOK(fseeko64, (FILE *f, off_t offset, int whence), (f, offset, whence))

ACCESS_HOOK(int, vdprintf,       (int fd, const char *format, va_list list), (fd, format, list), fd_mark(fd) > 0, fd, EVENT_WRITE, result < 0)
ACCESS_HOOK(int, __vdprintf_chk, (int fd, int level, const char *format, va_list list), (fd, level, format, list), fd_mark(fd) > 0, fd, EVENT_WRITE, result < 0)

VARIADIC_HOOK(fscanf,          (FILE *f, const char *format, ...), vfscanf, (f, format))
VARIADIC_HOOK(__isoc99_fscanf, (FILE *f, const char *format, ...), __isoc99_vfscanf, (f, format))
VARIADIC_HOOK(__isoc23_fscanf, (FILE *f, const char *format, ...), __isoc23_vfscanf, (f, format))
VARIADIC_HOOK(dprintf,         (int fd, const char *format, ...), vdprintf, (fd, format))
VARIADIC_HOOK(__dprintf_chk,   (int fd, int level, const char *format, ...), __vdprintf_chk, (fd, level, format))
// clang-format on
