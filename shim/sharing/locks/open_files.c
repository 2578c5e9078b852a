#include "sharing/locks/open_files.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "core/private.h"
#include "core/sys.h"
#include "sharing/locks/lock_files.h"

struct file_table *_Atomic file_table;
atomic_uint fd_limit;

struct open_file *open_file_at(int fd)
{
    int number = abs(fd_mark(fd));
    return number ? file_table->files[number] : NULL;
}

struct open_file *open_file_next(const struct open_file *file)
{
    for (int number = file ? file->number + 1 : 1; fd_limit && number <= MAX_OPEN_FILES; number++) {
        struct open_file *next = file_table->files[number];
        if (!next || next->references > 0)
            return next;
    }
    return NULL;
}

static bool make_table(void)
{
    if (file_table)
        return true;
    struct file_table *none = NULL;
    struct file_table *made = private_map(sizeof *made);
    /* A huge page would make two megabytes of it resident at once. */
    if (made)
        sys_call(SYS_madvise, (long)made, sizeof *made, MADV_NOHUGEPAGE, 0);
    if (made && !atomic_compare_exchange_strong(&file_table, &none, made))
        private_unmap(made, sizeof *made);
    return file_table != NULL;
}

static struct open_file *take_free_file(int limit)
{
    for (int number = 1; make_table() && number <= limit; number++) {
        struct open_file *file = file_table->files[number];
        if (!file) {
            struct open_file *made = private_alloc(sizeof *made);
            if (!made)
                return NULL;
            made->number = (int16_t)number;
            if (atomic_compare_exchange_strong(&file_table->files[number], &file, made))
                file = made;
        }
        int unused = 0;
        if (file->references == 0 && atomic_compare_exchange_strong(&file->references, &unused, 1))
            return file;
    }
    return NULL;
}

static void mark(const struct open_file *file, int fd)
{
    unsigned limit = fd_limit;
    while (limit <= (unsigned)fd &&
           !atomic_compare_exchange_weak(&fd_limit, &limit, (unsigned)fd + 1))
        continue;
    file_table->marks[fd] = (int16_t)(file->flags & FILE_IS_NOISE ? -file->number : file->number);
}

struct open_file *open_file_add(int fd, const struct stat *info, struct file_key key, bool is_minor)
{
    struct open_file *file =
        fd < MAX_TRACKED_FD ? take_free_file(is_minor ? MAX_OPEN_FILES / 2 : MAX_OPEN_FILES) : NULL;
    if (!file)
        return NULL;
    file->fd = fd;
    file->flags = 0;
    file->holds = 0;
    file->name = key.name;
    file->stem = key.stem;
    file->device = info->st_dev;
    file->inode = info->st_ino;
    file->lock = NULL;
    file->first_child_ns = 0;
    file->checks_left = 0;
    file->unlocked_ns = 0;
    mark(file, fd);
    return file;
}

void open_file_alias(struct open_file *file, int fd)
{
    if (fd >= MAX_TRACKED_FD)
        return;
    file->references++;
    mark(file, fd);
}

void open_file_mark_noise(struct open_file *file, int fd)
{
    file->flags = FILE_IS_NOISE;
    file->checks_left = 0;
    file->watcher = NULL;
    mark(file, fd);
}

struct open_file *open_file_detach(int fd)
{
    if (!fd_mark(fd))
        return NULL;
    return file_table->files[abs(atomic_exchange(&file_table->marks[fd], 0))];
}

static int next_fd(const struct open_file *file, int after)
{
    for (int fd = after + 1, limit = (int)fd_limit; fd < limit; fd++)
        if (abs(fd_mark(fd)) == file->number)
            return fd;
    return -1;
}

void open_file_drop(struct open_file *file, int detached_fd)
{
    if (file->references == 1) {
        file->flags = 0;
        file->watcher = NULL;
    } else if (file->fd == detached_fd) {
        file->fd = next_fd(file, -1);
    }
    file->references--;
}

int open_file_kept_fd(const struct open_file *file)
{
    int fd = next_fd(file, -1);
    while (fd >= 0 && sys_call(SYS_fcntl, fd, F_GETFD, 0, 0) != 0)
        fd = next_fd(file, fd);
    return fd;
}

static bool may_be_gpu_lock(const struct open_file *file)
{
    const struct lock_file *lock = file->lock;
    return (file->flags & FILE_INHERITED) ||
           (lock ? lock_class_is_gpu(lock->class) : file->flags & FILE_CHECK_AT_CLOSE);
}

void open_files_after_fork(void)
{
    if (!fd_limit)
        return;
    struct open_file *file;
    for (int number = 1; number <= MAX_OPEN_FILES && (file = file_table->files[number]); number++) {
        if (!file->references)
            continue;
        file->flags = may_be_gpu_lock(file) ? FILE_INHERITED | (file->flags & FILE_NAMED_LOCK) : 0;
        /* Counted anew below, since another thread may have been closing a descriptor. */
        file->references = 0;
        file->holds = 0;
        file->lock = NULL;
        file->first_child_ns = 0;
        file->checks_left = 0;
        file->watcher = NULL;
    }
    int kept_limit = 0;
    for (int fd = 0, limit = (int)fd_limit; fd < limit; fd++) {
        if (!(file = open_file_at(fd)))
            continue;
        if (file->flags & FILE_INHERITED) {
            file->references++;
            file->fd = fd;
            kept_limit = fd + 1;
        } else {
            file_table->marks[fd] = 0;
        }
    }
    fd_limit = (unsigned)kept_limit;
}
