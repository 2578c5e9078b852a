#include "core/record_file.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "base/mappable.h"
#include "core/clock.h"
#include "core/folders.h"
#include "core/line.h"
#include "core/looks.h"
#include "core/private.h"
#include "core/settings.h"
#include "core/sys.h"
#include "core/warn.h"
#include "record/folder.h"

enum { DRAFT_END_BYTES = 32 };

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
    struct place *mapped; /* NULL while the record is in memory */
    const struct record_segment *first;
    struct record_header *header;
    struct file_id id;   /* of the file that is mapped */
    struct file_id root; /* in which the paths hold */
    bool is_named;       /* it is no draft any more */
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
    if (draft.cut || path_length + DRAFT_END_BYTES >= sizeof place->draft)
        return -ENAMETOOLONG;
    memcpy(place->path, place->draft, path_length + 1);
    return folders_make_for(place->path);
}

static bool is_same(struct file_id id, const struct stat *info)
{
    return info->st_dev == id.device && info->st_ino == id.inode;
}

static bool has_changed_root(void)
{
    struct stat root;
    return sys_stat("/", &root) == 0 && !is_same(file->root, &root);
}

static int create_exclusively(const char *path)
{
    return sys_open(path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW, 0600);
}

/* Each draft has a new name, which no other user can foresee and take first. */
static int create_draft(struct place *place)
{
    struct line draft = line_start(place->draft, sizeof place->draft);
    line_add(&draft, place->path);
    line_add(&draft, ".");
    line_add_number(&draft, clock_now_ns());
    line_add(&draft, RECORD_DRAFT_SUFFIX);
    return create_exclusively(place->draft);
}

static int reserve_and_map(int fd, size_t offset_bytes, size_t bytes, void **memory)
{
    int error = mappable_reserve(fd, (off_t)offset_bytes, (off_t)bytes);
    if (error)
        return error;
    *memory = sys_map(NULL, bytes, MAP_SHARED, fd, (off_t)offset_bytes);
    return *memory ? 0 : -ENOMEM;
}

/* Returns the descriptor of a draft with `bytes` reserved, or minus the error number. */
static int create_in(struct place *place, size_t bytes)
{
    int fd = create_draft(place);
    if (fd < 0)
        return fd;
    struct stat info;
    sys_fstat(fd, &info);
    file->id = (struct file_id){info.st_dev, info.st_ino};
    int error = mappable_prepare(fd);
    if (!error)
        error = mappable_reserve(fd, 0, (off_t)bytes);
    if (!error) {
        file->mapped = place;
        return fd;
    }
    sys_close(fd);
    sys_unlink(place->draft);
    return error;
}

/* As create_in, in GPUPROF_DIR or else in the spool. `*folder` is left at the last one tried. */
static int create(size_t bytes, const char **folder)
{
    struct line name = line_start(file->name, sizeof file->name);
    line_add_host(&name);
    line_add(&name, "-");
    line_add_number(&name, (uint64_t)sys_getpid());
    line_add(&name, "-");
    line_add_number(&name, clock_now_ns());
    line_add(&name, RECORD_SUFFIX);

    const char *spool = setting(OPTION_SPOOL)->text;
    int result = prepare_place(&file->wanted, *folder);
    if (result < 0)
        return result;
    result = spool ? -EOPNOTSUPP : create_in(&file->wanted, bytes);
    if (result != -EOPNOTSUPP)
        return result;
    *folder = spool ? spool : file->default_spool;
    int error = spool ? 0 : folders_make_default_spool(file->default_spool);
    if (!error)
        error = prepare_place(&file->spooled, *folder);
    return error ? error : create_in(&file->spooled, bytes);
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

static void give_up(const char *folder, int error)
{
    if (file->mapped)
        sys_unlink(file->mapped->draft);
    file->mapped = NULL;
    __atomic_store_n(&file->has_failed, true, __ATOMIC_RELAXED);
    shim_warn("cannot keep a record file in ", folder, ": ", sys_error_text(error),
              "; recording in memory, to report at exit", NULL);
    leave_empty_file();
}

void *record_file_create(size_t bytes)
{
    const char *folder = setting(OPTION_DIR)->text;
    file = folder ? private_map(sizeof *file) : NULL;
    if (!file)
        return NULL;
    struct stat root;
    sys_stat("/", &root);
    file->root = (struct file_id){root.st_dev, root.st_ino};
    if (!looks_want_file())
        return NULL;
    int fd = create(bytes, &folder);
    void *memory = fd < 0 ? NULL : sys_map(NULL, bytes, MAP_SHARED, fd, 0);
    if (fd >= 0)
        sys_close(fd);
    if (!memory) {
        give_up(folder, fd < 0 ? fd : -ENOMEM);
        record_file_after_fork();
    }
    return memory;
}

const char *record_file_path(void)
{
    /* Acquire: pairs with name_draft. */
    return file && __atomic_load_n(&file->is_named, __ATOMIC_ACQUIRE) ? file->mapped->path : NULL;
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
    int fd = create_draft(&file->wanted);
    if (fd == -ENOENT && folders_make_for(file->wanted.draft) == 0)
        fd = create_draft(&file->wanted);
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

static void name_draft(void)
{
    if (file->mapped == &file->spooled)
        leave_stub();
    int error = sys_rename(file->mapped->draft, file->mapped->path);
    if (error)
        fail("cannot name the record file ", file->mapped->path, error);
    __atomic_store_n(&file->is_named, true, __ATOMIC_RELEASE);
}

void record_file_show(const struct record_segment *first, struct record_header *header)
{
    if (!file)
        return;
    file->first = first;
    file->header = header;
    if (file->mapped)
        name_draft();
}

/* Other threads may read a segment meanwhile, and find the same bytes before and after. */
static int move_into(int fd, const struct record_segment *const *segments, size_t count)
{
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        error = sys_write_all(fd, segments[i], segments[i]->size_bytes);
    for (size_t i = 0; i < count && !error; i++)
        if (!sys_map((void *)segments[i], segments[i]->size_bytes, MAP_SHARED | MAP_FIXED, fd,
                     (off_t)segments[i]->offset_bytes))
            error = -ENOMEM;
    return error;
}

void record_file_give(const struct record_segment *const *segments, size_t count)
{
    if (!file || file->mapped || file->has_failed)
        return;
    const char *folder = setting(OPTION_DIR)->text;
    const struct record_segment *last = segments[count - 1];
    int fd = has_changed_root() ? -ENOENT : create(last->offset_bytes + last->size_bytes, &folder);
    int error = fd < 0 ? fd : move_into(fd, segments, count);
    if (fd >= 0)
        sys_close(fd);
    if (error)
        give_up(folder, error);
    else
        name_draft();
}

void record_file_take_away(void)
{
    if (!record_file_path() || (file->header->flags & RECORD_SPILLED))
        return;
    __atomic_store_n(&file->is_named, false, __ATOMIC_RELAXED);
    if (file->mapped == &file->spooled)
        sys_unlink(file->spooled.path);
    sys_unlink(file->wanted.path);
    file->mapped = NULL;
}

/* Whether the mapped file has lost its name. After a chroot or a change of user, none can tell. */
static bool is_removed(void)
{
    struct stat info;
    int error = sys_stat_link(AT_FDCWD, file->mapped->path, &info);
    return (error ? error == -ENOENT || error == -ENOTDIR : !is_same(file->id, &info)) &&
           !has_changed_root();
}

/* Relaxed, here and below: the flags stand alone, and a late one costs another failed try. */
void *record_file_map(size_t offset_bytes, size_t bytes)
{
    if (!file || __atomic_load_n(&file->has_failed, __ATOMIC_RELAXED) ||
        __atomic_load_n(&file->is_gone, __ATOMIC_RELAXED))
        return NULL;
    if (!file->mapped)
        return private_map(bytes);
    int fd = sys_open(file->is_named ? file->mapped->path : file->mapped->draft,
                      O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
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
    if (!record_file_path())
        return !__atomic_load_n(&file->has_failed, __ATOMIC_RELAXED);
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
