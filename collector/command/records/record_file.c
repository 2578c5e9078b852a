#include "command/records/record_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/files.h"
#include "command/os/printf.h"

bool is_record_name(const char *name)
{
    size_t length = strlen(name), suffix = strlen(RECORD_SUFFIX);
    return *name != '.' && length > suffix && strcmp(name + length - suffix, RECORD_SUFFIX) == 0;
}

bool has_record_magic(const char *path)
{
    struct stat info;
    char start[RECORD_MAGIC_BYTES + 1];
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
           read_start(path, start, sizeof start) > 0 && strcmp(start, RECORD_MAGIC) == 0;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(a, b);
}

bool list_record_paths(struct pool *pool, const char *folder, struct list *paths)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_record_name(entry->d_name))
            list_append(pool, paths, pool_printf(pool, "%s%s%s", folder, slash, entry->d_name));
    closedir(entries);
    list_sort(pool, paths, by_name);
    return true;
}

static const char *unreadable(struct pool *pool)
{
    return pool_printf(pool, "cannot be read (%s)", strerror(errno));
}

static const char *too_large(struct pool *pool, uint64_t most_bytes)
{
    bool is_in_gib = most_bytes % (1 << 30) == 0;
    return pool_printf(pool, "is larger than the limit of %u %s",
                       (unsigned)(most_bytes >> (is_in_gib ? 30 : 20)), is_in_gib ? "GiB" : "MiB");
}

static bool reserve(struct record_buffer *buffer, size_t bytes)
{
    if (bytes <= buffer->capacity)
        return true;
    char *larger = realloc(buffer->bytes, bytes);
    if (larger)
        *buffer = (struct record_buffer){larger, bytes};
    return larger != NULL;
}

/*
 * The file may grow meanwhile, and grows before its header says so. Reading the header first and
 * its size after that gives a whole record.
 */
const char *record_file_load(int fd, uint64_t most_bytes, struct record_buffer *buffer,
                             struct pool *pool, size_t *length)
{
    struct stat info;
    *length = 0;
    if (fstat(fd, &info) != 0 || !reserve(buffer, RECORD_SEGMENT_ALIGN))
        return unreadable(pool);
    if (!S_ISREG(info.st_mode))
        return "is not a regular file";
    for (size_t wanted = RECORD_SEGMENT_ALIGN; *length < wanted;) {
        ssize_t count = read(fd, buffer->bytes + *length, wanted - *length);
        if (count <= 0)
            return count < 0 ? unreadable(pool) : NULL;
        *length += (size_t)count;
        if (*length != RECORD_SEGMENT_ALIGN ||
            memcmp(buffer->bytes, RECORD_MAGIC, RECORD_MAGIC_BYTES) != 0 || fstat(fd, &info) != 0)
            continue;
        if ((uint64_t)info.st_size > most_bytes)
            return too_large(pool, most_bytes);
        wanted = (size_t)info.st_size;
        if (!reserve(buffer, wanted))
            return unreadable(pool);
    }
    return NULL;
}

const char *record_file_read(const char *path, struct record_buffer *buffer, struct pool *pool,
                             struct record *record)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return unreadable(pool);
    size_t length;
    const char *fault = record_file_load(fd, RECORD_FILE_MAX_BYTES, buffer, pool, &length);
    if (!fault)
        fault = record_from_bytes(record, pool, buffer->bytes, length);
    close(fd);
    return fault;
}

void record_buffer_free(struct record_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct record_buffer){0};
}

static void identify(struct record_file *file, const void *header, const void *identity,
                     size_t offset)
{
    memcpy(&file->header, header, sizeof file->header);
    memcpy(&file->identity, identity, sizeof file->identity);
    file->identity.host[RECORD_HOST_BYTES - 1] = '\0';
    file->identity.boot_id[RECORD_BOOT_ID_BYTES - 1] = '\0';
    file->identity.run_id[RECORD_LABEL_BYTES - 1] = '\0';
    file->identity.launcher_job[RECORD_LABEL_BYTES - 1] = '\0';
    file->identity_offset = offset;
    file->is_identified = true;
}

bool record_file_identify(struct record_file *file, const void *start, size_t length)
{
    size_t offset = record_identity_offset(start, length);
    if (offset)
        identify(file, (const char *)start + RECORD_ENTRY_ALIGN, (const char *)start + offset,
                 offset);
    return offset != 0;
}

static bool identify_by_start(struct record_file *file)
{
    char start[RECORD_IDENTITY_WITHIN_BYTES + 1];
    long length = has_record_magic(file->path) ? read_start(file->path, start, sizeof start) : 0;
    return length > 0 && record_file_identify(file, start, (size_t)length);
}

struct record_file *record_file_peek(struct pool *pool, const char *path)
{
    struct record_file *file = pool_alloc(pool, sizeof *file);
    file->path = path;
    struct stat info;
    bool is_anothers = is_anothers_in_shared_folder(path);
    if ((!is_anothers || (lstat(path, &info) == 0 && S_ISREG(info.st_mode))) &&
        identify_by_start(file))
        return file;
    if (is_anothers) {
        file->is_foreign = true;
        file->fault = "is another user's";
        return file;
    }
    file->is_foreign = lstat(path, &info) != 0 && errno == ENOENT;

    struct pool scratch = {0};
    struct record_buffer buffer = {0};
    struct record record = {0};
    const char *fault = record_file_read(path, &buffer, &scratch, &record);
    if (!fault && record.header) {
        const char *identity = record_first(&record, RECORD_PROCESS, sizeof file->identity);
        uintptr_t offset = (uintptr_t)identity - (uintptr_t)buffer.bytes;
        if (identity)
            identify(file, record.header, identity, offset < buffer.capacity ? offset : 0);
    }
    file->fault = fault ? pool_text(pool, fault) : NULL;
    record_buffer_free(&buffer);
    pool_free(&scratch);
    return file;
}
