#include "command/records/mapping.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/folders.h"

int mapping_open(const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    struct stat info;
    char copy[PATH_MAX];
    if (fd < 0 || (fstat(fd, &info) == 0 && info.st_uid == geteuid()) ||
        (snprintf(copy, sizeof copy, "%s", path) < PATH_MAX && !folder_is_shared(dirname(copy))))
        return fd;
    close(fd);
    return -1;
}

bool mapping_update(struct mapping *mapping, int fd, size_t least_bytes)
{
    struct stat info;
    if (fstat(fd, &info) != 0 || !S_ISREG(info.st_mode) || (size_t)info.st_size < least_bytes)
        return false;
    size_t length = (size_t)info.st_size;
    if (length == mapping->length)
        return true;
    void *bytes = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return false;
    mapping_end(mapping);
    *mapping = (struct mapping){bytes, length};
    return true;
}

void mapping_end(struct mapping *mapping)
{
    if (mapping->bytes)
        munmap(mapping->bytes, mapping->length);
    *mapping = (struct mapping){0};
}
