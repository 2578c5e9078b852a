#include "core/sys.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <time.h>

/* How long a write waits on a full non-blocking descriptor before it gives up. */
enum { WRITE_PATIENCE_SECONDS = 2 };

/* Through libc, so that a sanitizer's runtime knows of the mapping. */
void *sys_map(void *address, size_t bytes, int flags, int fd, off_t offset)
{
    int saved_errno = errno;
    void *memory = mmap(address, bytes, PROT_READ | PROT_WRITE, flags, fd, offset);
    errno = saved_errno;
    return memory == MAP_FAILED ? NULL : memory;
}

void sys_unmap(void *address, size_t bytes)
{
    int saved_errno = errno;
    munmap(address, bytes);
    errno = saved_errno;
}

long sys_read_file(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    int fd = sys_open(path, O_RDONLY, 0);
    if (fd < 0)
        return fd;
    size_t length = 0;
    long got = 0;
    while (length + 1 < size) {
        got = sys_call(SYS_read, fd, (long)(text + length), (long)(size - 1 - length), 0);
        if (got > 0)
            length += (size_t)got;
        else if (got != -EINTR)
            break;
    }
    sys_close(fd);
    text[length] = '\0';
    return length == 0 && got < 0 ? got : (long)length;
}

static bool wait_until_writable(int fd)
{
    struct pollfd waited = {.fd = fd, .events = POLLOUT};
    struct timespec patience = {.tv_sec = WRITE_PATIENCE_SECONDS};
    long ready = sys_call(SYS_ppoll, (long)&waited, 1, (long)&patience, 0);
    return ready > 0 || ready == -EINTR;
}

static int write_all(int fd, const char *data, size_t length)
{
    while (length > 0) {
        long written = sys_call(SYS_write, fd, (long)data, (long)length, 0);
        if (written == -EINTR || (written == -EAGAIN && wait_until_writable(fd)))
            continue;
        if (written <= 0)
            return written ? (int)written : -EIO;
        data += written;
        length -= (size_t)written;
    }
    return 0;
}

int sys_write_all(int fd, const void *data, size_t length)
{
    /* With SIGTTOU blocked, a write to the terminal does not stop a background job. */
    uint64_t mask = sys_block_signals(sys_signal_bit(SIGPIPE) | sys_signal_bit(SIGXFSZ) |
                                      sys_signal_bit(SIGTTOU));
    uint64_t pending = 0;
    sys_call(SYS_rt_sigpending, (long)&pending, sizeof pending, 0, 0);

    int error = write_all(fd, data, length);

    uint64_t raised = sys_signal_bit(error == -EPIPE ? SIGPIPE : SIGXFSZ);
    if ((error == -EPIPE || error == -EFBIG) && !(pending & raised))
        sys_call(SYS_rt_sigtimedwait, (long)&raised, 0, (long)&(struct timespec){0}, sizeof raised);
    sys_restore_signals(mask);
    return error;
}

const char *sys_error_text(int error)
{
    /* Arrays, not pointers, which the loader would have to relocate in every process. */
    static const struct {
        int number;
        char text[40];
    } errors[] = {
        {EPERM, "not permitted"},
        {ENOENT, "no such file or folder"},
        {EIO, "input/output error"},
        {ENXIO, "nothing reads it"},
        {EBADF, "it is not open for writing"},
        {EAGAIN, "it is busy"},
        {ENOMEM, "out of memory"},
        {EACCES, "permission denied"},
        {EEXIST, "it exists already"},
        {ENOTDIR, "part of the path is not a folder"},
        {EISDIR, "it is a folder"},
        {ENFILE, "too many open files"},
        {EMFILE, "too many open files"},
        {EFBIG, "the file size limit is reached"},
        {ENOSPC, "the disk is full"},
        {EROFS, "the file system is read-only"},
        {EPIPE, "nothing reads it"},
        {ENAMETOOLONG, "the path is too long"},
        {ELOOP, "a symbolic link is in the way"},
        {EOPNOTSUPP, "the file system cannot reserve space"},
        {ESTALE, "the file has been replaced"},
        {EDQUOT, "the disk quota is used up"},
    };
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].number == error || errors[i].number == -error)
            return errors[i].text;
    return "the system refused";
}
