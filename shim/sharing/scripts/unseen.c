#include "sharing/scripts/unseen.h"

#include "core/clock.h"
#include "core/missed.h"
#include "core/sys.h"
#include "sharing/infer/classify.h"
#include "sharing/locks/feed.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/locking.h"
#include "sharing/locks/proc.h"
#include "sharing/scripts/family.h"
#include "sharing/scripts/keepers.h"

/* If the thread used more CPU time than this in a gap, it did more than attempt the lock. */
#define GAP_CPU_NS UINT64_C(1000000)

static void start_gap(struct open_file *file)
{
    struct thread_usage usage = proc_thread_usage();
    file->unlocked_cpu_ns = usage.cpu_ns;
    file->unlocked_switches = usage.switches;
    file->unlocked_ns = clock_now_ns();
}

void unseen_watch(struct actor *actor, struct open_file *file, int checks)
{
    unsigned place = 0;
    while (place < ACTOR_MAX_WATCHED - 1 && actor->watched[place] != file &&
           actor->watched[place] && actor->watched[place]->watcher == actor)
        place++;
    struct actor *watcher = actor;
    if (actor->watched[place])
        atomic_compare_exchange_strong(&actor->watched[place]->watcher, &watcher, NULL);
    actor->watched[place] = file;
    file->watcher = actor;
    file->checks_left = checks;
    if (!(file->flags & FILE_LOCKED_UNSEEN))
        start_gap(file);
}

/* The attempt is taken to fill the gap, less the time in which the thread was running. */
static void time_attempt(const struct actor *actor, const struct open_file *file, uint64_t now_ns,
                         struct sharing_event *event)
{
    uint64_t start_ns = file->unlocked_ns;
    event->start_ns = event->end_ns = now_ns;
    if (file->watcher != actor || !start_ns) {
        if (lock_class_is_gpu(file->lock->class))
            missed_add(RECORD_MISSED_DETAIL, "raw lock calls whose time could not be told", 1);
        return;
    }
    uint64_t gap_ns = ns_between(start_ns, now_ns);
    uint64_t cpu_ns = ns_between(file->unlocked_cpu_ns, proc_thread_usage().cpu_ns);
    bool has_blocked = locking_was_contended(gap_ns, file->unlocked_switches);
    if (cpu_ns > GAP_CPU_NS)
        gap_ns = has_blocked ? ns_between(cpu_ns, gap_ns) : 0;
    event->start_ns = start_ns;
    event->end_ns = start_ns + gap_ns;
    event->flags |= has_blocked ? EVENT_CONTENDED : 0;
}

static bool find_lock(struct actor *actor, struct open_file *file, struct lock_line *line)
{
    if (!proc_fd_lock(actor, 0, file->fd, line) ||
        range_is_sqlite(line->claim.first_byte, line->claim.last_byte) ||
        locking_identify(actor, file->fd) != file || (file->flags & FILE_IS_NOISE))
        return false;
    /* On btrfs and overlayfs, fdinfo and stat identify the file by different numbers. */
    line->claim.device = file->device;
    line->claim.inode = file->inode;
    return true;
}

static void adopt(struct actor *actor, struct open_file *file, const struct lock_line *line,
                  uint64_t start_ns)
{
    struct sharing_event event = {EVENT_ADOPT, 0, start_ns, start_ns, .claim = line->claim};
    file->checks_left = 0;
    file->watcher = NULL;
    locking_attempt(actor, file, &event);
}

void unseen_check(struct actor *actor, struct open_file *file, uint64_t now_ns)
{
    unsigned flags = file->flags;
    if (file->holds || !(flags & FILE_MAY_BE_LOCKED) || (flags & FILE_LOCKED_BY_LIBC))
        return;
    struct lock_line line;
    if (!find_lock(actor, file, &line)) {
        if (flags & FILE_LOCKED_UNSEEN)
            return;
        if (file->checks_left > 0 && --file->checks_left > 0 && file->watcher == actor)
            start_gap(file);
        else
            file->watcher = NULL;
        feed_announce(actor, CALL_NONE, NULL, NULL);
        return;
    }
    if (line.pid >= 0 && line.pid != sys_getpid() && family_has_children()) {
        adopt(actor, file, &line, now_ns);
        return;
    }
    struct sharing_event event = {EVENT_WON, EVENT_INFERRED, .claim = line.claim};
    time_attempt(actor, file, now_ns, &event);
    /* Keep watching: it may be locked again without being reopened, which cannot be timed. */
    file->flags |= FILE_LOCKED_UNSEEN | FILE_CHECK_AT_CLOSE;
    file->unlocked_ns = 0;
    unseen_watch(actor, file, 1);
    locking_attempt(actor, file, &event);
}

void unseen_check_watched(struct actor *actor, uint64_t now_ns)
{
    if (actor->inference.depth)
        locking_forget_closed(actor);
    for (unsigned i = 0; i < ACTOR_MAX_WATCHED; i++)
        if (actor->watched[i] && actor->watched[i]->watcher == actor)
            unseen_check(actor, actor->watched[i], now_ns);
}

void unseen_skip_gap(struct actor *actor)
{
    for (unsigned i = 0; i < ACTOR_MAX_WATCHED; i++) {
        struct open_file *file = actor->watched[i];
        if (file && file->watcher == actor && !file->holds)
            start_gap(file);
    }
}

static bool is_candidate(const struct open_file *file)
{
    return (file->flags & (FILE_MAY_BE_LOCKED | FILE_LOCKED_BY_LIBC)) == FILE_MAY_BE_LOCKED;
}

bool unseen_has_candidates(void)
{
    for (const struct open_file *file = NULL; (file = open_file_next(file));)
        if (is_candidate(file))
            return true;
    return false;
}

void unseen_check_all(struct actor *actor)
{
    uint64_t now_ns = clock_now_ns();
    struct lock_line line;
    keepers_check_unlocked(actor, NULL);
    for (struct open_file *file = NULL; (file = open_file_next(file));) {
        if (file->holds || !is_candidate(file) || !find_lock(actor, file, &line))
            continue;
        if (line.pid < 0 || line.pid == sys_getpid()) {
            unseen_check(actor, file, now_ns);
        } else {
            family_take_charge(actor);
            adopt(actor, file, &line, now_ns);
        }
    }
}

void unseen_adopt(struct actor *actor, int fd, uint64_t start_ns)
{
    struct open_file *file = locking_identify(actor, fd);
    struct lock_line line;
    if (!file)
        return;
    file->flags |= FILE_MAY_BE_LOCKED;
    if (find_lock(actor, file, &line))
        adopt(actor, file, &line, start_ns);
}
