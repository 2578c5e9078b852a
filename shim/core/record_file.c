#include "core/record_file.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "base/mappable.h"
#include "core/clock.h"
#include "core/folders.h"
#include "core/line.h"
#include "core/private.h"
#include "core/settings.h"
#include "core/sys.h"
#include "core/warn.h"
#include "record/folder.h"

struct place {
    char path[PATH_MAX];
    char draft[PATH_MAX];
};

struct file_id {
    dev_t device;
    ino_t inode;
};

struct record_file {
    char name[NAME_MAX];
    char default_spool[DEFAULT_SPOOL_BYTES];
    struct place wanted;  /* in GPUPROF_DIR */
    struct place spooled; /* in the spool; unused if `wanted` is mapped directly */
    struct place *mapped;
    const struct record_segment *first;
    struct record_header *header;
    struct file_id id;   /* of the file that is mapped */
    struct file_id root; /* in which the paths hold */
    bool has_failed;
    bool is_gone; /* it could not grow for having been removed or replaced */
};

static struct record_file *file;

/* Builds the file's paths in `folder`, and creates that folder with all its parents. */
static int prepare_place(struct place *place, const char *folder)
{
    struct line draft = line_start(place->draft, sizeof place->draft);
    line_add(&draft, folder);
    line_add(&draft, "/");
    line_add(&draft, file->name);
    size_t path_length = draft.length;
    line_add(&draft, RECORD_DRAFT_SUFFIX);
    if (draft.cut)
        return -ENAMETOOLONG;
    memcpy(place->path, place->draft, path_length);
    return folders_make_for(place->path);
}

static bool is_same(struct file_id id, const struct stat *info)
{
    return info->st_dev == id.device && info->st_ino == id.inode;
}

static int create_exclusively(const char *path)
{
    return sys_open(path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW, 0600);
}

static int reserve_and_map(int fd, size_t offset_bytes, size_t bytes, void **memory)
{
    int error = mappable_reserve(fd, (off_t)offset_bytes, (off_t)bytes);
    if (error)
        return error;
    *memory = sys_map(NULL, bytes, MAP_SHARED, fd, (off_t)offset_bytes);
    return *memory ? 0 : -ENOMEM;
}

static int create_in(struct place *place, size_t bytes, void **memory)
{
    int fd = create_exclusively(place->draft);
    if (fd < 0)
        return fd;
    struct stat info;
    sys_fstat(fd, &info);
    file->id = (struct file_id){info.st_dev, info.st_ino};
    sys_stat("/", &info);
    file->root = (struct file_id){info.st_dev, info.st_ino};
    int error = mappable_prepare(fd);
    if (!error)
        error = reserve_and_map(fd, 0, bytes, memory);
    sys_close(fd);
    if (error)
        sys_unlink(place->draft);
    else
        file->mapped = place;
    return error;
}

/* Creates the file in GPUPROF_DIR or else in the spool. `*folder` is left at the last one tried. */
static int create(size_t bytes, void **memory, const char **folder)
{
    const char *spool = setting(OPTION_SPOOL)->text;
    int error = prepare_place(&file->wanted, *folder);
    if (!error && !spool)
        error = create_in(&file->wanted, bytes, memory);
    if (error ? error != -EOPNOTSUPP : !spool)
        return error;
    *folder = spool ? spool : file->default_spool;
    error = spool ? 0 : folders_make_default_spool(file->default_spool);
    if (!error)
        error = prepare_place(&file->spooled, *folder);
    return error ? error : create_in(&file->spooled, bytes, memory);
}

static void map_unkept_sign(void)
{
    int fd = (int)sys_call(SYS_memfd_create, (long)RECORD_UNKEPT_SIGN, MFD_CLOEXEC, 0, 0);
    if (fd < 0)
        return;
    void *sign = sys_map(NULL, 1, MAP_SHARED, fd, 0);
    if (sign)
        sys_call(SYS_madvise, (long)sign, 1, MADV_DONTFORK, 0);
    sys_close(fd);
}

/* So that a report on the folder, or else `gpuprof run`, knows that a process is missing. */
static void leave_empty_file(void)
{
    int fd = create_exclusively(file->wanted.path);
    if (fd >= 0)
        sys_close(fd);
    else if (fd != -EEXIST)
        map_unkept_sign();
}

void *record_file_create(size_t bytes)
{
    const char *folder = setting(OPTION_DIR)->text;
    file = folder ? private_map(sizeof *file) : NULL;
    if (!file)
        return NULL;
    struct line name = line_start(file->name, sizeof file->name);
    line_add_host(&name);
    line_add(&name, "-");
    line_add_number(&name, (uint64_t)sys_getpid());
    line_add(&name, "-");
    line_add_number(&name, clock_now_ns());
    line_add(&name, RECORD_SUFFIX);

    void *memory = NULL;
    int error = create(bytes, &memory, &folder);
    if (error) {
        shim_warn("cannot keep a record file in ", folder, ": ", sys_error_text(error),
                  "; recording in memory, to report at exit", NULL);
        leave_empty_file();
        record_file_after_fork();
    }
    return memory;
}

const char *record_file_path(void)
{
    return record_file_exists() ? file->mapped->path : NULL;
}

bool record_file_exists(void)
{
    return file != NULL;
}

/* Relaxed: the exchange only picks the thread that warns. */
static void fail(const char *what, const char *path, int error)
{
    if (!__atomic_exchange_n(&file->has_failed, true, __ATOMIC_RELAXED))
        shim_warn(what, path, ": ", sys_error_text(error),
                  "; recording in memory, to report at exit", NULL);
}

static int write_in_header(int fd, size_t offset, const void *field, size_t bytes)
{
    long at = sys_call(SYS_lseek, fd, (long)(RECORD_ENTRY_ALIGN + offset), SEEK_SET, 0);
    return at < 0 ? (int)at : sys_write_all(fd, field, bytes);
}

/* A copy has its own size and flags: it also has the segments that the mapped file lacks. */
static int write_copy(int fd, const struct record_segment *const *segments, size_t count,
                      uint32_t flags)
{
    uint64_t size = 0;
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        error = sys_write_all(fd, segments[i], segments[i]->size_bytes);
        size += segments[i]->size_bytes;
    }
    if (!error)
        error = write_in_header(fd, offsetof(struct record_header, size_bytes), &size, sizeof size);
    if (!error)
        error = write_in_header(fd, offsetof(struct record_header, flags), &flags, sizeof flags);
    return error;
}

static int copy_to_wanted_place(const struct record_segment *const *segments, size_t count,
                                uint32_t flags)
{
    int fd = create_exclusively(file->wanted.draft);
    if (fd == -ENOENT && folders_make_for(file->wanted.draft) == 0)
        fd = create_exclusively(file->wanted.draft);
    if (fd < 0)
        return fd;
    int error = write_copy(fd, segments, count, flags);
    /* A network file system may tell of a failed write only now. */
    int closing_error = (int)sys_call(SYS_close, fd, 0, 0, 0);
    error = error ? error : closing_error;
    if (!error)
        error = sys_rename(file->wanted.draft, file->wanted.path);
    if (error)
        sys_unlink(file->wanted.draft);
    return error;
}

/* If the process is killed, only this stub shows that GPUPROF_DIR lacks a record. */
static void leave_stub(void)
{
    copy_to_wanted_place(&file->first, 1, RECORD_STUB);
}

void record_file_show(const struct record_segment *first, struct record_header *header)
{
    if (!file)
        return;
    file->first = first;
    file->header = header;
    if (file->mapped == &file->spooled)
        leave_stub();
    int error = sys_rename(file->mapped->draft, file->mapped->path);
    if (error)
        fail("cannot name the record file ", file->mapped->path, error);
}

static bool has_changed_root(void)
{
    struct stat root;
    return sys_stat("/", &root) == 0 && !is_same(file->root, &root);
}

/* Whether the mapped file has lost its name. After a chroot or a change of user, none can tell. */
static bool is_removed(void)
{
    struct stat info = {0};
    long error = sys_call(SYS_newfstatat, AT_FDCWD, (long)file->mapped->path, (long)&info,
                          AT_SYMLINK_NOFOLLOW);
    return (error ? error == -ENOENT || error == -ENOTDIR : !is_same(file->id, &info)) &&
           !has_changed_root();
}

/* Relaxed, here and below: the flags stand alone, and a late one costs another failed try. */
void *record_file_map(size_t offset_bytes, size_t bytes)
{
    if (!file || __atomic_load_n(&file->has_failed, __ATOMIC_RELAXED) ||
        __atomic_load_n(&file->is_gone, __ATOMIC_RELAXED))
        return NULL;
    int fd = sys_open(file->mapped->draft, O_RDWR | O_NOFOLLOW, 0);
    if (fd < 0)
        fd = sys_open(file->mapped->path, O_RDWR | O_NOFOLLOW, 0);
    void *memory = NULL;
    int error = fd;
    if (fd >= 0) {
        struct stat info;
        sys_fstat(fd, &info);
        error =
            is_same(file->id, &info) ? reserve_and_map(fd, offset_bytes, bytes, &memory) : -ESTALE;
        sys_close(fd);
    }
    if (error && file->header && is_removed())
        __atomic_store_n(&file->is_gone, true, __ATOMIC_RELAXED);
    else if (error)
        fail("cannot grow the record file ", file->mapped->path, error);
    return memory;
}

bool record_file_finish(const struct record_segment *const *segments, size_t count, bool may_go_on)
{
    if (!file || !file->header)
        return false;
    if (__atomic_load_n(&file->header->flags, __ATOMIC_RELAXED) & RECORD_RELEASED)
        return true;
    bool is_spooled = file->mapped == &file->spooled, is_gone = is_removed();
    if (is_spooled || is_gone || __atomic_load_n(&file->is_gone, __ATOMIC_RELAXED)) {
        int error = has_changed_root() ? -ENOENT : copy_to_wanted_place(segments, count, 0);
        if (error) {
            shim_warn("cannot copy the record file to ", file->wanted.path, ": ",
                      sys_error_text(error), is_gone ? "; its file was removed" : "; it stays at ",
                      is_gone ? "" : file->mapped->path, NULL);
            leave_empty_file();
            return false;
        }
        __atomic_fetch_or(&file->header->flags, RECORD_DELIVERED, __ATOMIC_RELAXED);
        if (is_spooled && !may_go_on)
            sys_unlink(file->spooled.path);
    }
    return !__atomic_load_n(&file->has_failed, __ATOMIC_RELAXED);
}

void record_file_resume(void)
{
    /* The copy would soon be out of date, and nothing in it would say so. */
    if (file && file->header &&
        __atomic_fetch_and(&file->header->flags, ~(uint32_t)RECORD_DELIVERED, __ATOMIC_RELAXED) &
            RECORD_DELIVERED)
        leave_stub();
}

void record_file_after_fork(void)
{
    if (file)
        private_unmap(file, sizeof *file);
    file = NULL;
}
