#include "core/record_file.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "base/mappable.h"
#include "core/clock.h"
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

struct record_file {
    char name[NAME_MAX];
    char default_spool[DEFAULT_SPOOL_BYTES];
    struct place wanted;  /* in GPUPROF_DIR */
    struct place spooled; /* in the spool; unused if `wanted` is mapped directly */
    struct place *mapped;
    dev_t device;
    ino_t inode;
    bool has_failed;
};

static struct record_file *file;

static int make_folder(const char *path, mode_t mode)
{
    int error = (int)sys_call(SYS_mkdirat, AT_FDCWD, (long)path, mode, 0);
    return error == -EEXIST ? 0 : error;
}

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

    int error = make_folder(folder, 0777);
    if (error != -ENOENT)
        return error;
    for (char *slash = strchr(place->path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int failure = make_folder(place->path, 0777);
        error = failure == -ENOENT && error != -ENOENT ? error : failure;
        *slash = '/';
    }
    return error;
}

/* Anyone may make a folder of that name, so it has to prove to be this user's own. */
bool record_file_find_default_spool(char path[DEFAULT_SPOOL_BYTES])
{
    uid_t uid = (uid_t)sys_call(SYS_geteuid, 0, 0, 0, 0);
    struct line folder = line_start(path, DEFAULT_SPOOL_BYTES);
    line_add(&folder, RECORD_DEFAULT_SPOOL);
    line_add_number(&folder, uid);
    struct stat info = {0};
    sys_call(SYS_newfstatat, AT_FDCWD, (long)path, (long)&info, AT_SYMLINK_NOFOLLOW);
    return S_ISDIR(info.st_mode) && info.st_uid == uid && !(info.st_mode & 022);
}

static int prepare_default_spool(void)
{
    if (record_file_find_default_spool(file->default_spool))
        return 0;
    int error = make_folder(file->default_spool, 0700);
    if (error)
        return error;
    return record_file_find_default_spool(file->default_spool) ? 0 : -EACCES;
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
    file->device = info.st_dev;
    file->inode = info.st_ino;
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
    error = spool ? 0 : prepare_default_spool();
    if (!error)
        error = prepare_place(&file->spooled, *folder);
    return error ? error : create_in(&file->spooled, bytes, memory);
}

/* So that a report on the folder knows that a process is missing from it. */
static void leave_empty_file(void)
{
    int fd = create_exclusively(file->wanted.path);
    if (fd >= 0)
        sys_close(fd);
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

/* Relaxed: the exchange only picks the thread that warns. */
static void fail(const char *what, const char *path, int error)
{
    if (!__atomic_exchange_n(&file->has_failed, true, __ATOMIC_RELAXED))
        shim_warn(what, path, ": ", sys_error_text(error),
                  "; recording in memory, to report at exit", NULL);
}

static int copy_to_wanted_place(const struct record_segment *const *segments, size_t count)
{
    int fd = create_exclusively(file->wanted.draft);
    if (fd < 0)
        return fd;
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        error = sys_write_all(fd, segments[i], segments[i]->size_bytes);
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
static void leave_stub(const struct record_segment *first, struct record_header *header)
{
    header->flags |= RECORD_STUB;
    copy_to_wanted_place(&first, 1);
    header->flags &= ~(uint32_t)RECORD_STUB;
}

void record_file_show(const struct record_segment *first, struct record_header *header)
{
    if (file && file->mapped == &file->spooled)
        leave_stub(first, header);
    int error = file ? sys_rename(file->mapped->draft, file->mapped->path) : 0;
    if (error)
        fail("cannot name the record file ", file->mapped->path, error);
}

void *record_file_map(size_t offset_bytes, size_t bytes)
{
    if (!file || __atomic_load_n(&file->has_failed, __ATOMIC_RELAXED))
        return NULL;
    int fd = sys_open(file->mapped->draft, O_RDWR | O_NOFOLLOW, 0);
    if (fd < 0)
        fd = sys_open(file->mapped->path, O_RDWR | O_NOFOLLOW, 0);
    void *memory = NULL;
    int error = fd;
    if (fd >= 0) {
        struct stat info;
        sys_fstat(fd, &info);
        bool is_same = info.st_dev == file->device && info.st_ino == file->inode;
        error = is_same ? reserve_and_map(fd, offset_bytes, bytes, &memory) : -ESTALE;
        sys_close(fd);
    }
    if (error)
        fail("cannot grow the record file ", file->mapped->path, error);
    return memory;
}

bool record_file_finish(const struct record_segment *const *segments, size_t count)
{
    if (!file)
        return false;
    if (file->mapped == &file->spooled) {
        int error = copy_to_wanted_place(segments, count);
        if (error) {
            shim_warn("cannot copy the record file to ", file->wanted.path, ": ",
                      sys_error_text(error), "; it stays at ", file->spooled.path, NULL);
            leave_empty_file();
            return false;
        }
        sys_unlink(file->spooled.path);
    }
    return !__atomic_load_n(&file->has_failed, __ATOMIC_RELAXED);
}

void record_file_after_fork(void)
{
    if (file)
        private_unmap(file, sizeof *file);
    file = NULL;
}
