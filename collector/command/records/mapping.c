#include "command/records/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

int mapping_open(const char *path)
{
    return open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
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
