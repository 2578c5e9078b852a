#include "command/os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/printf.h"

bool write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = write(fd, (const char *)bytes + done, length - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

long read_start(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    size_t length = 0;
    ssize_t count = 0;
    while (length + 1 < size && (count = read(fd, text + length, size - 1 - length)) > 0)
        length += (size_t)count;
    close(fd);
    text[length] = '\0';
    return count < 0 ? -1 : (long)length;
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

enum { MIB = 1024 * 1024, READ_BYTES = 64 * 1024 };

static const char *too_large(struct pool *pool, size_t max_bytes)
{
    return pool_printf(pool, "is larger than the limit of %zu MiB", max_bytes / MIB);
}

static const char *read_all(struct text *out, int fd, size_t max_bytes)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
        return "is a folder, where a file is needed";
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size > max_bytes)
        return too_large(out->pool, max_bytes);

    char buffer[READ_BYTES];
    for (;;) {
        ssize_t got = read(fd, buffer, sizeof buffer);
        if (got == 0)
            return NULL;
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return pool_printf(out->pool, "cannot be read: %s", strerror(errno));
        if (out->length + (size_t)got > max_bytes)
            return too_large(out->pool, max_bytes);
        text_add_bytes(out, buffer, (size_t)got);
    }
}

const char *file_read(struct text *out, const char *path, size_t max_bytes)
{
    if (strcmp(path, "-") == 0)
        return read_all(out, STDIN_FILENO, max_bytes);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pool_printf(out->pool, "cannot be opened: %s", strerror(errno));
    const char *error = read_all(out, fd, max_bytes);
    close(fd);
    return error;
}
