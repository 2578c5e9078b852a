#include "sharing/hooks/lock_calls.h"

#include <errno.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/recorder.h"
#include "core/sys.h"
#include "sharing/infer/classify.h"
#include "sharing/locks/feed.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/locking.h"
#include "sharing/locks/proc.h"
#include "sharing/scripts/family.h"
#include "sharing/scripts/inherited.h"
#include "sharing/scripts/keepers.h"
#include "sharing/scripts/unseen.h"

static bool is_conversion(const struct open_file *file, const struct record_claim *claim)
{
    return hold_next(&(struct hold){0}, file, claim);
}

static void prepare(struct actor *actor, struct lock_call *call)
{
    uint64_t now_ns = clock_now_ns();
    struct open_file *file = call->file = locking_identify(actor, call->fd);
    if (!file || (file->flags & FILE_IS_NOISE))
        return;
    if (call->intent == INTENT_LOCK)
        file->watcher = NULL;
    else
        unseen_check(actor, file, now_ns);
    if (call->intent != INTENT_LOCK && call->family != CLAIM_POSIX)
        call->has_inherited_lock = inherited_lock(actor, file, &call->inherited);
    if (call->intent == INTENT_UNLOCK)
        return;
    if (file->holds && file->first_child_ns)
        keepers_check_unlocked(actor, file);
    unseen_check_watched(actor, now_ns);
    if (!call->blocks)
        return;
    if (lock_class_is_gpu(file->lock->class)) {
        struct record_claim claim = locking_claim(file, call->family);
        claim.converts = is_conversion(file, &claim);
        family_take_over(actor, now_ns);
        feed_announce(actor, CALL_BLOCKING, file->lock, &claim);
    }
    call->switches = proc_thread_switches();
}

void lock_call_begin(struct lock_call *call)
{
    call->file = open_file_at(call->fd);
    bool is_noise = call->file && (call->file->flags & FILE_IS_NOISE);
    bool is_plain_unlock = call->intent == INTENT_UNLOCK && (!call->file || call->file->holds);
    if (!is_noise && !is_plain_unlock) {
        struct actor *actor = actor_enter();
        if (!actor) {
            call->file = NULL;
            return;
        }
        prepare(actor, call);
        actor_leave(actor);
    }
    if (call->file)
        call->start_ns = clock_now_ns();
}

static struct record_claim claim_of(const struct lock_call *call, const struct flock *request)
{
    struct record_claim claim = locking_claim(call->file, call->family);
    uint64_t start = (uint64_t)request->l_start;
    struct stat info;
    if (request->l_whence == SEEK_CUR)
        start += (uint64_t)sys_call(SYS_lseek, call->fd, 0, SEEK_CUR, 0);
    else if (request->l_whence == SEEK_END && sys_fstat(call->fd, &info) == 0)
        start += (uint64_t)info.st_size;
    claim.first_byte = request->l_len < 0 ? start + (uint64_t)request->l_len : start;
    if (request->l_len)
        claim.last_byte = (request->l_len < 0 ? start : start + (uint64_t)request->l_len) - 1;
    claim.shared = request->l_type == F_RDLCK;
    return claim;
}

/* Reclassifies an SQLite database, which its locked byte range identifies whatever its name. */
static void become_noise(const struct lock_call *call)
{
    const char *path = call->file->lock->path;
    call->file->lock = lock_file_find(path ? path : "", LOCK_CLASS_NOISE);
    open_file_mark_noise(call->file, call->fd);
}

static void count_attempt(struct actor *actor, const struct lock_call *call,
                          struct sharing_event *event)
{
    struct open_file *file = call->file;
    file->flags |= FILE_LOCKED_BY_LIBC;
    file->checks_left = 0;
    file->watcher = NULL;
    event->claim.converts = is_conversion(file, &event->claim);
    if (call->blocks && locking_was_contended(event->end_ns - event->start_ns, call->switches))
        event->flags |= EVENT_CONTENDED;
    if (!call->blocks && lock_class_is_gpu(file->lock->class)) {
        if (event->kind == EVENT_WON)
            family_take_over(actor, event->start_ns);
        else if (family_hand_up_try(actor, event, file->lock))
            return;
    }
    locking_attempt(actor, file, event);
    if (call->blocks && event->kind == EVENT_LOST && lock_class_is_gpu(file->lock->class))
        family_hand_up_op(actor, event);
}

static bool is_refusal(int error)
{
    return error == EAGAIN || error == EACCES || error == EINTR || error == EDEADLK;
}

void lock_call_end(const struct lock_call *call, const struct flock *request, int error)
{
    struct open_file *file = call->file;
    struct lock_file *lock = file ? file->lock : NULL;
    if (!lock)
        return;
    struct sharing_event event = {error ? EVENT_LOST : EVENT_WON, 0, call->start_ns,
                                  .end_ns = clock_now_ns()};
    bool was_understood = !error || is_refusal(error);
    bool is_attempt = was_understood && request->l_type != F_UNLCK;
    if (was_understood && !(file->flags & FILE_IS_NOISE)) {
        event.claim = claim_of(call, request);
        if (lock->class != LOCK_CLASS_VARIABLE &&
            range_is_sqlite(event.claim.first_byte, event.claim.last_byte))
            become_noise(call);
    }
    if (is_attempt && !lock_class_is_gpu(lock->class))
        lock_file_time_retry(file->lock, &event);
    if (file->flags & FILE_IS_NOISE) {
        if (is_attempt)
            lock_file_count_other(file->lock, 1, (int64_t)(event.end_ns - event.start_ns));
        if (!call->blocks)
            return;
    }
    struct actor *actor = actor_enter();
    if (!actor)
        return;
    if (is_attempt && !(file->flags & FILE_IS_NOISE))
        count_attempt(actor, call, &event);
    else if (!error && !is_attempt)
        locking_unlock(actor, file, &event.claim, event.start_ns, event.end_ns, 0);
    if (!error && !is_attempt && call->has_inherited_lock)
        inherited_unlocked(actor, file, &call->inherited, &event.claim, event.start_ns);
    feed_announce(actor, CALL_NONE, NULL, NULL);
    actor_leave(actor);
}
