/* What start, fork, exec, exit and a thread's end mean for a process's locks and waits. */
#include "core/clock.h"
#include "core/recorder.h"
#include "core/sources.h"
#include "core/sys.h"
#include "core/thread.h"
#include "core/window.h"
#include "sharing/locks/entries.h"
#include "sharing/locks/feed.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/locking.h"
#include "sharing/locks/pollers.h"
#include "sharing/locks/proc.h"
#include "sharing/scripts/blind_spots.h"
#include "sharing/scripts/family.h"
#include "sharing/scripts/inherited.h"
#include "sharing/scripts/keepers.h"
#include "sharing/scripts/notes.h"
#include "sharing/scripts/unseen.h"

static void start(void)
{
    family_start();
    inherited_start();
}

static void thread_ends(struct shim_thread *thread)
{
    struct actor *actor = thread->sharing.actor;
    thread->sharing.actor = NULL;
    if (actor)
        actor_retire(actor);
}

static void after_fork(void)
{
    blind_spots_after_fork();
    actors_after_fork();
    open_files_after_fork();
    inherited_after_fork();
    keepers_after_fork();
    holds_after_fork();
    lock_files_after_fork();
    entries_after_fork();
    pollers_after_fork();
    family_after_fork();
}

/* Whether the parent has the same lock on the same descriptor, as the shell of `flock 9` does. */
static bool is_inherited(struct actor *actor, const struct hold *hold)
{
    pid_t parent = (pid_t)sys_call(SYS_getppid, 0, 0, 0, 0);
    struct lock_line own;
    return hold->claim.family != CLAIM_POSIX && proc_fd_lock(actor, 0, hold->file->fd, &own) &&
           proc_fd_shares(actor, parent, hold->file->fd, &own);
}

/*
 * What the exit or exec will do to a hold. An exec may fail, so the hold is only marked, and the
 * collector ends it according to that mark.
 */
static enum hold_state state_at_end(struct actor *actor, const struct hold *hold,
                                    enum record_end how)
{
    if (is_inherited(actor, hold))
        return HOLD_INHERITED;
    int fd = how == RECORD_END_EXEC ? open_file_kept_fd(hold->file) : -1;
    if (fd < 0)
        return window_is_open() ? HOLD_HELD : HOLD_UNCOUNTED;
    return family_hand_on(actor, fd, hold->start_ns, hold->lock) ? HOLD_HANDED_ON : HOLD_KEPT;
}

static bool has_anything_to_end(void)
{
    return actor_self || open_file_next(NULL) || notes_are_possible();
}

static void process_ends(enum record_end how)
{
    struct actor *actor = has_anything_to_end() ? actor_enter() : NULL;
    if (!actor)
        return;
    uint64_t now_ns = clock_now_ns();
    unseen_check_watched(actor, now_ns);
    locking_forget_closed(actor);
    for (struct open_file *file = NULL; (file = open_file_next(file));)
        if (how == RECORD_END_EXIT || open_file_kept_fd(file) < 0)
            inherited_let_go(actor, file);
    family_process_ends(actor, how);
    bool is_script_exit = family_is_script() && how == RECORD_END_EXIT;
    for (struct hold hold = {0}; hold_next(&hold, NULL, NULL);) {
        enum hold_state state = hold.is_gpu ? state_at_end(actor, &hold, how) : HOLD_HELD;
        if (state == HOLD_HELD)
            keepers_search(actor, &hold);
        if (is_script_exit && state == HOLD_HELD) {
            locking_release(actor, &hold, now_ns, now_ns, 0);
        } else {
            locking_check_name(&hold, now_ns);
            hold_set_state(&hold, state);
        }
    }
    if (is_script_exit)
        family_section_ended(actor);
    /* A signal handler may be ending a blocked thread, whose wait must stay in the record. */
    struct sharing_event end = {EVENT_BREAK, .start_ns = now_ns};
    if (actor->inference.access.name || actor->trial.count)
        feed_event(actor, &end);
    pollers_process_ends(actor, how);
    actor_leave(actor);
}

static void exec_failed(void)
{
    struct actor *actor = open_file_next(NULL) ? actor_enter() : NULL;
    if (!actor)
        return;
    for (struct hold hold = {0}; hold_next(&hold, NULL, NULL);)
        hold_set_state(&hold, HOLD_HELD);
    family_exec_failed(actor);
    actor_leave(actor);
}

const struct source sharing_source = {
    .start = start,
    .record_opened = lock_files_record_opened,
    .thread_ends = thread_ends,
    .child_begins = keepers_child_begins,
    .after_fork = after_fork,
    .process_ends = process_ends,
    .exec_failed = exec_failed,
};
