#include "sharing/locks/locking.h"

#include <errno.h>

#include "core/clock.h"
#include "core/missed.h"
#include "core/sys.h"
#include "core/window.h"
#include "sharing/infer/classify.h"
#include "sharing/locks/entries.h"
#include "sharing/locks/feed.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/proc.h"

static struct lock_file *find_lock(struct actor *actor, int fd, const struct stat *info,
                                   unsigned flags)
{
    const char *path = proc_fd_path(actor, fd);
    if (!path)
        return lock_file_find("(no /proc to name it)", LOCK_CLASS_UNDECIDED);
    enum lock_class class = lock_class_of(path, info);
    /* `path` has its symlinks resolved; the flags come from the name given to open. */
    if (flags & FILE_NAMED_LOCK)
        class = LOCK_CLASS_VARIABLE;
    else if (class == LOCK_CLASS_UNDECIDED && (flags & FILE_MAY_BE_LOCKED))
        class = LOCK_CLASS_NAME;
    return lock_file_find(path, class);
}

struct open_file *locking_identify(struct actor *actor, int fd)
{
    struct stat info;
    if (sys_fstat(fd, &info) != 0)
        return NULL;
    struct open_file *file = open_file_at(fd);
    if (file && (file->device != info.st_dev || file->inode != info.st_ino)) {
        locking_forget(actor, fd);
        file = NULL;
    }
    if (file && file->lock)
        return file;
    struct lock_file *lock = find_lock(actor, fd, &info, file ? file->flags : 0);
    bool is_gpu = lock_class_is_gpu(lock->class);
    if (!file)
        file = open_file_add(fd, &info, lock->key, !is_gpu);
    if (!file) {
        if (is_gpu)
            missed_add(RECORD_MISSED_COUNTS, "calls on GPU locks with too many files open", 1);
        return NULL;
    }
    file->lock = lock;
    if (lock->class == LOCK_CLASS_NOISE)
        open_file_mark_noise(file, fd);
    return file;
}

struct record_claim locking_claim(const struct open_file *file, enum claim_family family)
{
    return (struct record_claim){file->device, file->inode, .last_byte = CLAIM_NO_END,
                                 .family = (uint8_t)family};
}

void locking_attempt(struct actor *actor, struct open_file *file, struct sharing_event *event)
{
    struct lock_file *lock = file->lock;
    if (!lock)
        return;
    bool is_gpu = lock_class_is_gpu(lock->class);
    event->lock = lock;
    event->file = open_file_key(file);
    if (event->kind != EVENT_LOST) {
        struct hold hold = {0};
        if (hold_next(&hold, file, &event->claim)) {
            hold_widen(&hold, &event->claim);
        } else {
            hold = (struct hold){.tid = actor->tid,
                                 .start_ns = event->end_ns,
                                 .claim = event->claim,
                                 .file = file,
                                 .lock = lock,
                                 .is_gpu = is_gpu,
                                 .adopted = event->kind == EVENT_ADOPT};
            hold_add(&hold);
        }
        event->hold = hold.id;
        is_gpu = hold.is_gpu;
    }
    if (is_gpu)
        feed_event(actor, event);
    else if (event->kind != EVENT_ADOPT)
        feed_undecided(actor, event);
}

void locking_check_name(const struct hold *hold, uint64_t end_ns)
{
    struct stat named;
    if (!hold->is_gpu || ns_between(hold->start_ns, end_ns) < SHORTEST_OVERLAP_NS ||
        !window_is_open())
        return;
    int error = sys_stat(hold->lock->path, &named);
    bool is_replaced =
        error ? error == -ENOENT && hold->lock->path[0] == '/' : named.st_ino != hold->claim.inode;
    struct record_lock *entry = is_replaced ? lock_file_entry(hold->lock) : NULL;
    if (entry)
        __atomic_fetch_add(&entry->replaced, 1, __ATOMIC_RELAXED);
}

void locking_release(struct actor *actor, const struct hold *hold, uint64_t start_ns,
                     uint64_t end_ns, unsigned flags)
{
    if (!hold_remove(hold))
        return;
    struct sharing_event event = {
        EVENT_RELEASE,       flags, start_ns, end_ns, .hold = hold->id, .lock = hold->lock,
        .claim = hold->claim};
    bool is_on_trial = actor->trial.hold == hold->id;
    if (hold->is_gpu)
        feed_event(actor, &event);
    else
        feed_undecided(actor, &event);
    if (hold->is_gpu || (is_on_trial && lock_class_is_gpu(hold->lock->class))) {
        struct record_span span = {SPAN_HOLD, .start_ns = hold->start_ns, .end_ns = start_ns,
                                   .tries = actor->inference.has_reserved, .claim = hold->claim};
        entries_add_span(hold->lock, &span, hold->tid);
        locking_check_name(hold, start_ns);
        clock_refine();
    }
}

void locking_unlock(struct actor *actor, struct open_file *file, const struct record_claim *claim,
                    uint64_t start_ns, uint64_t end_ns, unsigned flags)
{
    for (struct hold hold = {0}; hold_next(&hold, file, claim);)
        locking_release(actor, &hold, start_ns, end_ns, flags);
}

static bool is_ended_by_closing(const struct hold *hold, const struct open_file *file)
{
    if (hold->claim.family == CLAIM_POSIX)
        return hold->claim.device == file->device && hold->claim.inode == file->inode;
    return hold->file == file && file->references == 1;
}

void locking_close(struct actor *actor, struct open_file *file, uint64_t start_ns, uint64_t end_ns,
                   unsigned flags)
{
    for (struct hold hold = {0}; hold_next(&hold, NULL, NULL);)
        if (is_ended_by_closing(&hold, file))
            locking_release(actor, &hold, start_ns, end_ns, flags);
}

void locking_forget(struct actor *actor, int fd)
{
    struct open_file *file = open_file_detach(fd);
    if (!file)
        return;
    for (struct hold hold = {0}; file->holds && hold_next(&hold, NULL, NULL);) {
        if (!is_ended_by_closing(&hold, file))
            continue;
        uint64_t end_ns = hold_unseen_end_ns(&hold, clock_now_ns());
        locking_release(actor, &hold, end_ns, end_ns, EVENT_INFERRED);
    }
    open_file_drop(file, fd);
}

void locking_forget_closed(struct actor *actor)
{
    for (struct hold hold = {0}; hold_next(&hold, NULL, NULL);) {
        struct stat info;
        /* Forgetting a descriptor moves `fd` on to a duplicate, if there is one. */
        for (int fd; hold.is_gpu && open_file_at(fd = hold.file->fd) == hold.file &&
                     (sys_fstat(fd, &info) != 0 || info.st_ino != hold.claim.inode);)
            locking_forget(actor, fd);
    }
}

/* Some sandboxes report no context switches; there, any long wait is taken as contended. */
bool locking_was_contended(uint64_t waited_ns, uint64_t switches)
{
    uint64_t switches_now = proc_thread_switches();
    return switches_now != switches || (switches_now == 0 && waited_ns > INFER_PARSE_NS);
}
