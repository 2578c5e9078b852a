#include "command/metrics/tally_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "command/metrics/groups.h"
#include "command/os/clock.h"
#include "command/os/files.h"
#include "command/os/printf.h"

/*
 * A name is .metrics-UID, then -HASH for one run, then .XXXXXX if another user has taken the plain
 * name. A draft adds DRAFT and six characters to that.
 */
#define DRAFT "~"
#define PATIENCE_NS MILLISECONDS(20000)

enum { LOCK_PAUSE_US = 5000, MAX_BYTES = 1 << 30 };

struct search {
    const char *name; /* the first in order, if there are several */
    struct list drafts;
};

static bool is_own(const struct stat *info)
{
    return S_ISREG(info->st_mode) && info->st_uid == geteuid();
}

static bool continues_with(const char *name, const char *start, const char *characters)
{
    return strncmp(name, start, strlen(start)) == 0 && strchr(characters, name[strlen(start)]);
}

/* Also removes the tallies of single runs that nobody has asked for in a long time. */
static int search_folder(struct pool *pool, const char *folder, const char *prefix,
                         const char *plain, struct search *search)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return errno;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        struct stat info;
        if (!continues_with(name, prefix, "-." DRAFT) ||
            fstatat(dirfd(entries), name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !is_own(&info))
            continue;
        if (!continues_with(name, plain, "." DRAFT)) {
            if (name[strlen(prefix)] == '-' && info.st_mtime < time(NULL) - GROUP_MEMORY_S)
                unlinkat(dirfd(entries), name, 0);
        } else if (strstr(name, DRAFT)) {
            list_append(pool, &search->drafts, pool_printf(pool, "%s/%s", folder, name));
        } else if (!search->name || strcmp(name, search->name) < 0) {
            search->name = pool_text(pool, name);
        }
    }
    closedir(entries);
    return 0;
}

/* An empty file is a new tally. */
static int create(struct pool *pool, const char *path)
{
    struct stat info;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno != EEXIST)
        return errno;
    if (fd < 0 && (lstat(path, &info) != 0 || is_own(&info)))
        return 0;
    if (fd < 0 && (fd = mkostemp(pool_printf(pool, "%s.XXXXXX", path), O_CLOEXEC)) < 0)
        return errno;
    /* Some file systems give every file one owner, and a search would never find this one. */
    int error = fstat(fd, &info) == 0 && is_own(&info) ? 0 : EPERM;
    fchmod(fd, 0600);
    close(fd);
    return error;
}

/* By system call, so that a reader which is itself profiled does not record the lock. */
static bool is_locked_by_another(int fd)
{
    return syscall(SYS_flock, fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static void let_go(struct tally_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

/* Returns EAGAIN if another reader has the file, or has replaced it. */
static int lock_and_read(struct tally_file *file)
{
    struct stat opened, named;
    int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    /* NFS gives an exclusive lock only to a writer. */
    file->fd = open(file->path, O_RDWR | flags);
    if (file->fd < 0)
        file->fd = open(file->path, O_RDONLY | flags);
    if (file->fd < 0)
        return errno == ENOENT ? EAGAIN : errno;
    if (fstat(file->fd, &opened) != 0 || !is_own(&opened) || is_locked_by_another(file->fd) ||
        lstat(file->path, &named) != 0 || named.st_ino != opened.st_ino)
        return EAGAIN;
    size_t size = opened.st_size < MAX_BYTES ? (size_t)opened.st_size : 1;
    char *bytes = pool_alloc(file->content.pool, size + 1);
    ssize_t length = pread(file->fd, bytes, size, 0);
    if (length < 0)
        return errno;
    file->content = (struct text){file->content.pool, bytes, (size_t)length, size + 1};
    return 0;
}

int tally_file_open(struct tally_file *file, struct pool *pool, const char *folder,
                    const char *run_id)
{
    const char *prefix = pool_printf(pool, ".metrics-%u", geteuid());
    const char *plain =
        run_id ? pool_printf(pool, "%s-%016" PRIx64, prefix, hash_text(0, run_id)) : prefix;
    *file = (struct tally_file){folder, .fd = -1, .content.pool = pool};
    for (uint64_t end_ns = monotonic_ns() + PATIENCE_NS; monotonic_ns() < end_ns;) {
        struct search search = {0};
        int error = search_folder(pool, folder, prefix, plain, &search);
        if (!error && !search.name) {
            error = create(pool, pool_printf(pool, "%s/%s", folder, plain));
            if (!error)
                continue;
        }
        if (error)
            return error;
        file->path = pool_printf(pool, "%s/%s", folder, search.name);
        error = lock_and_read(file);
        for (size_t i = 0; !error && i < search.drafts.count; i++)
            unlink(search.drafts.items[i]);
        if (error)
            let_go(file);
        if (error != EAGAIN)
            return error;
        usleep(LOCK_PAUSE_US);
    }
    return ETIMEDOUT;
}

int tally_file_replace(struct tally_file *file, const struct text *content)
{
    char *draft = pool_printf(file->content.pool, "%s" DRAFT "XXXXXX", file->path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return errno;
    if (is_locked_by_another(fd) || fchmod(fd, 0600) != 0 ||
        !write_all(fd, content->bytes, content->length) || rename(draft, file->path) != 0) {
        int error = errno;
        unlink(draft);
        close(fd);
        return error;
    }
    close(file->fd);
    file->fd = fd;
    return 0;
}

void tally_file_close(struct tally_file *file)
{
    struct stat info;
    if (file->fd >= 0 && fstat(file->fd, &info) == 0 && info.st_size == 0)
        unlink(file->path);
    let_go(file);
}
