/* The hooks of calls that close and duplicate descriptors. */
#include <errno.h>
#include <unistd.h>

#include "core/sys.h"
#include "sharing/hooks/file_calls.h"
#include "sharing/hooks/hook.h"
#include "sharing/locks/proc.h"

/* Newer than the oldest headers that the library is built with. */
enum { CLOSE_RANGE_CALL = 436, RANGE_ONLY_AT_EXEC = 1 << 2 };

HOOK(int, close, (int fd), (fd), fd_mark(fd))
{
    struct closing closing = file_close_begin(fd);
    int result = next(fd);
    file_close_end(&closing, result != 0 && errno != EINTR && errno != EBADF);
    return result;
}

HOOK(int, dup, (int fd), (fd), fd_mark(fd))
{
    int new_fd = next(fd);
    if (new_fd >= 0)
        file_duplicated(fd, new_fd);
    return new_fd;
}

static int finish_replacing(const struct closing *closing, int fd, int result)
{
    if (result < 0) {
        file_close_undo(closing);
        return result;
    }
    file_close_end(closing, false);
    file_duplicated(fd, result);
    return result;
}

HOOK(int, dup2, (int fd, int new_fd), (fd, new_fd),
     (fd_mark(fd) || fd_mark(new_fd)) && fd != new_fd)
{
    struct closing closing = file_close_begin(new_fd);
    return finish_replacing(&closing, fd, next(fd, new_fd));
}

HOOK(int, dup3, (int fd, int new_fd, int flags), (fd, new_fd, flags),
     (fd_mark(fd) || fd_mark(new_fd)) && fd != new_fd)
{
    struct closing closing = file_close_begin(new_fd);
    return finish_replacing(&closing, fd, next(fd, new_fd, flags));
}

/* Tracked descriptors beyond this many are taken as closed before the call is made. */
enum { MAX_CLOSINGS = 8 };

struct range_closing {
    unsigned count;
    struct closing closings[MAX_CLOSINGS];
};

static void range_begin(struct range_closing *range, unsigned first, unsigned last)
{
    range->count = 0;
    for (unsigned fd = first; fd <= last && fd < fd_limit; fd++) {
        if (!fd_mark((int)fd))
            continue;
        struct closing closing = file_close_begin((int)fd);
        /* Only the last of a file's descriptors releases it, so the others must go first. */
        if (range->count == MAX_CLOSINGS || (closing.file && closing.file->references > 1))
            file_close_end(&closing, false);
        else
            range->closings[range->count++] = closing;
    }
}

static void range_end(const struct range_closing *range, bool has_closed)
{
    for (unsigned i = 0; i < range->count; i++)
        if (has_closed)
            file_close_end(&range->closings[i], false);
        else
            file_close_undo(&range->closings[i]);
}

static int close_range_without_libc(unsigned first, unsigned last, int flags)
{
    long result = sys_call(CLOSE_RANGE_CALL, first, last, flags, 0);
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : 0;
}

/* A program that probes for these two finds the hooks even where libc has neither. */
HOOK(int, close_range, (unsigned first, unsigned last, int flags), (first, last, flags), true)
{
    struct range_closing range = {0};
    if (!(flags & RANGE_ONLY_AT_EXEC))
        range_begin(&range, first, last);
    int result = (next ? next : close_range_without_libc)(first, last, flags);
    range_end(&range, result == 0);
    return result;
}

static void closefrom_without_libc(int first)
{
    if (sys_call(CLOSE_RANGE_CALL, first, UINT_MAX, 0, 0) == 0)
        return;
    struct proc_walk walk;
    proc_walk_fds(&walk, 0);
    for (int fd; (fd = proc_walk_next(&walk)) >= 0;)
        if (fd >= first && fd != walk.folder)
            sys_close(fd);
    proc_walk_end(&walk);
}

HOOK(void, closefrom, (int first), (first), true)
{
    struct range_closing range;
    int lowest = first > 0 ? first : 0;
    range_begin(&range, (unsigned)lowest, UINT_MAX);
    if (next)
        next(first);
    else
        closefrom_without_libc(lowest);
    range_end(&range, true);
}
