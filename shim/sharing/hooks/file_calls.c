#include "sharing/hooks/file_calls.h"

#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/path.h"
#include "core/clock.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sys.h"
#include "sharing/infer/classify.h"
#include "sharing/locks/entries.h"
#include "sharing/locks/feed.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/locking.h"
#include "sharing/locks/proc.h"
#include "sharing/scripts/blind_spots.h"
#include "sharing/scripts/family.h"
#include "sharing/scripts/inherited.h"
#include "sharing/scripts/keepers.h"
#include "sharing/scripts/unseen.h"

enum { LEDGER_MAX_BYTES = 1024 * 1024, CHECKS_AFTER_OPEN = 4 };

uint64_t path_call_begin(void)
{
    return actor_self ? clock_now_ns() : 0;
}

static void feed_access(struct actor *actor, const struct open_file *file, enum event_kind kind,
                        uint64_t start_ns, uint64_t end_ns)
{
    unsigned flags = file->flags;
    if (!actor_is_in_section(actor) || ((flags & FILE_TOO_BIG) && kind != EVENT_CLOSE))
        return;
    struct sharing_event event = {kind, 0, start_ns, end_ns, .file = open_file_key(file)};
    event.flags |= flags & FILE_NAMED_LEDGER ? EVENT_NAMED_LEDGER : 0;
    event.flags |= flags & FILE_TOO_BIG ? EVENT_TOO_BIG : 0;
    feed_event(actor, &event);
}

/* Fails the writing in progress, if it is of this file. */
static void feed_failure(struct actor *actor, struct file_key file, enum event_kind kind,
                         bool is_temporary, uint64_t now_ns)
{
    struct sharing_event event = {kind, EVENT_FAILED, now_ns, now_ns, .file = file};
    event.flags |= is_temporary ? EVENT_TEMPORARY : 0;
    if (actor_is_in_section(actor))
        feed_event(actor, &event);
}

static bool is_named(struct actor *actor, enum option_id option, int fd, const char *path)
{
    const char *globs = setting(option)->text;
    if (!globs_may_match(globs, path_base_name(path)))
        return false;
    if (globs_match(globs, path))
        return true;
    const char *resolved = proc_fd_path(actor, fd);
    return resolved && globs_match(globs, resolved);
}

/* A relative path does not say which folder a lock file is in. */
static bool needs_its_folder(const char *path, const char *name)
{
    return path[0] != '/' && name_is_lock_file(name);
}

/* Before any lock call, only a name that is a lock's or a device's tells it from data. */
static bool is_lock_by_folder(const char *path, const char *name)
{
    return path_is_in_gpu_folder(path) && (name_is_lock_file(name) || name_is_plain(name));
}

static unsigned flags_by_name(struct actor *actor, int fd, const char *path)
{
    unsigned flags = 0;
    if (is_named(actor, OPTION_LOCKS, fd, path))
        flags |= FILE_NAMED_LOCK | FILE_MAY_BE_LOCKED;
    if (is_named(actor, OPTION_LEDGER, fd, path))
        flags |= FILE_NAMED_LEDGER | FILE_MAY_BE_LOCKED;
    const char *name = path_base_name(path);
    bool is_by_name = name_mentions_gpu(name);
    if (!is_by_name && needs_its_folder(path, name) && !(path = proc_fd_path(actor, fd)))
        return flags;
    bool is_by_folder = !is_by_name && is_lock_by_folder(path, name);
    if ((is_by_name || is_by_folder) && !name_is_content(name) && !path_is_kernels(path) &&
        !path_is_noise(path))
        flags |= FILE_MAY_BE_LOCKED | (is_by_folder ? FILE_CHECK_AT_CLOSE : 0);
    return flags;
}

/*
 * The thread may now block for ever in a raw lock call, which no hook sees. Marks it
 * CALL_SUSPECTED, for `gpuprof run` to confirm in /proc/locks.
 */
static void suspect_wait(struct actor *actor, struct open_file *file)
{
    if (!setting(OPTION_DIR)->text || family_is_script() ||
        locking_identify(actor, file->fd) != file || !lock_class_is_gpu(file->lock->class))
        return;
    struct record_claim claim = locking_claim(file, CLAIM_FLOCK);
    feed_announce(actor, CALL_SUSPECTED, file->lock, &claim);
}

static bool is_surely_lock(const char *name, unsigned flags)
{
    return name_is_lock_file(name) || (flags & (FILE_NAMED_LOCK | FILE_CHECK_AT_CLOSE));
}

/* Each check of fdinfo costs microseconds, so a ledger opened under its lock gets one at most. */
static void watch_for_raw_lock(struct actor *actor, struct open_file *file, const char *name,
                               int open_flags)
{
    bool is_lock = is_surely_lock(name, file->flags);
    if (actor_is_in_section(actor) && !is_lock) {
        if ((open_flags & O_ACCMODE) == O_RDWR)
            unseen_watch(actor, file, 1);
        return;
    }
    if (is_lock || name_suggests_locking(name) || (file->flags & FILE_NAMED_LEDGER)) {
        file->flags |= FILE_CHECK_AT_CLOSE;
        if ((open_flags & O_ACCMODE) == O_RDWR)
            suspect_wait(actor, file);
    }
    unseen_watch(actor, file, CHECKS_AFTER_OPEN);
}

/*
 * An open starts a read or a write only if its flags say which. Plain O_RDWR does not, nor does
 * O_RDONLY | O_CREAT, which is how a file is opened to be locked.
 */
static void feed_opening(struct actor *actor, struct open_file *file, int open_flags,
                         uint64_t start_ns, uint64_t end_ns)
{
    if ((open_flags & O_ACCMODE) == O_WRONLY || (open_flags & (O_TRUNC | O_EXCL))) {
        file->flags |= FILE_WRITTEN;
        feed_access(actor, file, EVENT_WRITE, start_ns, end_ns);
    } else if ((open_flags & (O_ACCMODE | O_CREAT)) == O_RDONLY) {
        feed_access(actor, file, EVENT_READ, start_ns, end_ns);
    }
}

static bool may_be_ledger(const struct actor *actor, const char *path, uint64_t now_ns)
{
    const char *name = path_base_name(path);
    return (actor->trial.hold || infer_cares_for(&actor->inference, file_key_of(name), now_ns)) &&
           !name_is_content(name) && !path_is_kernels(path) && !path_is_noise(path);
}

static bool is_too_big(const struct open_file *file, const struct stat *info)
{
    return info->st_size > LEDGER_MAX_BYTES && !(file->flags & FILE_NAMED_LEDGER);
}

/* A ledger may be linked to /dev/full, to see what a full disk would do. */
static bool is_plain_file(const struct stat *info)
{
    return S_ISREG(info->st_mode) || (S_ISCHR(info->st_mode) && info->st_rdev == makedev(1, 7));
}

static void track(struct actor *actor, int fd, const char *path, int open_flags, uint64_t start_ns)
{
    uint64_t end_ns = clock_now_ns();
    const char *name = path_base_name(path);
    locking_forget(actor, fd);
    if (start_ns)
        unseen_check_watched(actor, start_ns);
    unsigned flags = flags_by_name(actor, fd, path);
    if (!flags && !may_be_ledger(actor, path, end_ns))
        return;
    struct stat info;
    if (sys_fstat(fd, &info) != 0 || !is_plain_file(&info) ||
        (!flags && info.st_size > LEDGER_MAX_BYTES))
        return;
    bool is_minor = !flags || !is_surely_lock(name, flags);
    struct open_file *file = open_file_add(fd, &info, file_key_of(name), is_minor);
    if (!file)
        return;
    file->flags = flags | (name_is_temporary(name) ? FILE_TEMPORARY : 0);
    if (is_too_big(file, &info))
        file->flags |= FILE_TOO_BIG;
    if (start_ns && !name_is_lock_file(name))
        feed_opening(actor, file, open_flags, start_ns, end_ns);
    if (flags && !name_is_lock_file(name) && !actor_is_in_section(actor))
        blind_spots_ledger_opened(actor, file);
    if (flags)
        watch_for_raw_lock(actor, file, name, open_flags);
}

static bool may_matter(const char *path)
{
    const char *name = path_base_name(path);
    if (name_mentions_gpu(name) ? !name_is_content(name)
                                : needs_its_folder(path, name) || is_lock_by_folder(path, name))
        return true;
    const char *locks = setting(OPTION_LOCKS)->text;
    const char *ledgers = setting(OPTION_LEDGER)->text;
    return (locks && globs_may_match(locks, name)) || (ledgers && globs_may_match(ledgers, name));
}

void file_opened(int fd, const char *path, int flags, uint64_t start_ns)
{
    struct actor *actor = actor_self;
    bool is_wanted = actor && (actor_is_watching(actor) || may_be_ledger(actor, path, start_ns));
    if (!shim_enabled() || !(is_wanted || fd_mark(fd) || may_matter(path)))
        return;
    actor = actor_enter();
    if (!actor)
        return;
    track(actor, fd, path, flags, start_ns);
    actor_leave(actor);
}

/* Whether a call that failed so was refused a write, and has shown its path to be readable. */
static bool is_refused_write(int error)
{
    return error == EACCES || error == EPERM || error == EROFS || error == ENOSPC ||
           error == EDQUOT || error == EIO || error == EISDIR || error == EMFILE || error == ENOENT;
}

void file_open_failed(const char *path, int flags, int error, uint64_t start_ns)
{
    if (!start_ns || (flags & O_ACCMODE) == O_RDONLY || !is_refused_write(error) ||
        (error == ENOENT && !(flags & O_CREAT)))
        return;
    struct actor *actor = actor_enter();
    if (!actor)
        return;
    const char *name = path_base_name(path);
    struct sharing_event event = {EVENT_WRITE, 0, start_ns, clock_now_ns(),
                                  .file = file_key_of(name)};
    unseen_check_watched(actor, start_ns);
    if (globs_match(setting(OPTION_LEDGER)->text, path))
        event.flags |= EVENT_NAMED_LEDGER;
    if (actor_is_in_section(actor) && !name_is_lock_file(name) && strncmp(path, "/dev/", 5) != 0 &&
        (event.flags || may_be_ledger(actor, path, start_ns))) {
        feed_event(actor, &event);
        feed_failure(actor, event.file, EVENT_CLOSE, name_is_temporary(name), event.end_ns);
    }
    actor_leave(actor);
}

/*
 * Detects a rename over a file that this thread has locked. The lock is then on an inode with no
 * name, and the next process locks the new file without waiting.
 */
static void check_renamed_over(struct actor *actor, int folder, const char *path)
{
    uint32_t name = text_hash(path_base_name(path));
    for (struct hold hold = {0}; hold_next(&hold, NULL, NULL);) {
        struct stat locked;
        struct stat renamed = {0};
        if (!hold.is_gpu || hold.tid != actor->tid || hold.file->name != name ||
            sys_stat(hold.lock->path, &locked) != 0)
            continue;
        sys_call(SYS_newfstatat, folder, (long)path, (long)&renamed, 0);
        if (locked.st_ino != hold.claim.inode && locked.st_ino == renamed.st_ino &&
            locked.st_dev == renamed.st_dev)
            entries_add_renamed_over(hold.lock);
    }
}

void file_renamed(const char *old_path, int new_folder, const char *new_path, int error,
                  uint64_t start_ns)
{
    bool is_understood = !error || error == EXDEV || error == EBUSY || is_refused_write(error);
    struct actor *actor = start_ns && is_understood ? actor_enter() : NULL;
    if (!actor)
        return;
    const char *name = path_base_name(new_path);
    struct sharing_event event = {
        EVENT_RENAME,   error ? EVENT_FAILED : 0,  start_ns,
        clock_now_ns(), .file = file_key_of(name), .old_name = text_hash(path_base_name(old_path))};
    unseen_check_watched(actor, start_ns);
    if (globs_may_match(setting(OPTION_LEDGER)->text, name))
        event.flags |= EVENT_NAMED_LEDGER;
    struct stat info = {0};
    if (actor_is_in_section(actor) &&
        (event.flags ||
         (!name_is_content(name) &&
          sys_call(SYS_newfstatat, new_folder, (long)new_path, (long)&info, 0) == 0 &&
          info.st_size <= LEDGER_MAX_BYTES))) {
        feed_event(actor, &event);
        if (!error)
            check_renamed_over(actor, new_folder, new_path);
    }
    actor_leave(actor);
}

void file_duplicated(int old_fd, int new_fd)
{
    struct actor *actor = actor_enter();
    if (!actor)
        return;
    locking_forget(actor, new_fd);
    struct open_file *file = open_file_at(old_fd);
    if (file)
        open_file_alias(file, new_fd);
    actor_leave(actor);
}

uint64_t file_access_begin(int fd)
{
    struct open_file *file = open_file_at(fd);
    if (!file)
        return 0;
    bool is_due = file->checks_left > 0 && !file->holds;
    if (!is_due && (file->flags & FILE_TOO_BIG))
        return 0;
    struct actor *actor = actor_self;
    if (!is_due && !(actor && (actor_is_in_section(actor) || actor_is_watching(actor))))
        return 0;
    uint64_t now_ns = clock_now_ns();
    if (!is_due && actor_is_in_section(actor))
        return now_ns;
    actor = actor_enter();
    if (!actor)
        return 0;
    if (is_due)
        unseen_check(actor, file, now_ns);
    if (!actor_is_in_section(actor) && !is_due)
        unseen_check_watched(actor, now_ns);
    bool counts = actor_is_in_section(actor);
    actor_leave(actor);
    return counts ? clock_now_ns() : 0;
}

void file_access_end(int fd, enum event_kind kind, bool has_failed, uint64_t start_ns)
{
    uint64_t end_ns = clock_now_ns();
    struct open_file *file = open_file_at(fd);
    struct actor *actor = file ? actor_enter() : NULL;
    if (!actor)
        return;
    if (kind == EVENT_WRITE)
        file->flags |= FILE_WRITTEN;
    feed_access(actor, file, kind, start_ns, end_ns);
    if (has_failed)
        feed_failure(actor, open_file_key(file), EVENT_SYNC, file->flags & FILE_TEMPORARY, end_ns);
    actor_leave(actor);
}

struct closing file_close_begin(int fd)
{
    struct closing closing = {.fd = fd};
    struct actor *actor = actor_enter();
    if (!actor)
        return closing;
    struct open_file *file = open_file_at(fd);
    if (file && file->references == 1) {
        if ((file->flags & FILE_CHECK_AT_CLOSE) || file->checks_left > 0)
            unseen_check(actor, file, clock_now_ns());
        struct stat info;
        if ((file->flags & FILE_WRITTEN) && sys_fstat(fd, &info) == 0 && is_too_big(file, &info))
            file->flags |= FILE_TOO_BIG;
        inherited_let_go(actor, file);
        for (struct hold hold = {0}; file->first_child_ns && hold_next(&hold, NULL, NULL);)
            if (hold.file == file)
                keepers_search(actor, &hold);
    }
    closing.file = open_file_detach(fd);
    actor_leave(actor);
    closing.start_ns = clock_now_ns();
    return closing;
}

void file_close_end(const struct closing *closing, bool has_failed)
{
    struct open_file *file = closing->file;
    if (!file)
        return;
    uint64_t end_ns = clock_now_ns();
    struct actor *actor = actor_enter();
    if (actor) {
        if (has_failed)
            feed_failure(actor, open_file_key(file), EVENT_SYNC, file->flags & FILE_TEMPORARY,
                         closing->start_ns);
        /* A close that releases the lock counts as lock_rel, not as the end of ledger_wr. */
        if (file->references == 1 && (!file->holds || (file->flags & FILE_TOO_BIG)))
            feed_access(actor, file, EVENT_CLOSE, closing->start_ns, end_ns);
        locking_close(actor, file, closing->start_ns, end_ns, 0);
        if (file->references == 1)
            feed_announce(actor, CALL_NONE, NULL, NULL);
    }
    open_file_drop(file, closing->fd);
    if (actor)
        actor_leave(actor);
}

void file_close_undo(const struct closing *closing)
{
    if (!closing->file)
        return;
    open_file_alias(closing->file, closing->fd);
    closing->file->references--;
}
