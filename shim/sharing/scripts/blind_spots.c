#include "sharing/scripts/blind_spots.h"

#include "core/missed.h"
#include "sharing/locks/holds.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/proc.h"
#include "sharing/scripts/family.h"
#include "sharing/scripts/notes.h"

static atomic_bool has_searched;

static bool guards(struct file_key lock, const struct open_file *file)
{
    return lock.name != file->name &&
           (lock.stem == file->stem || (file->flags & FILE_NAMED_LEDGER));
}

static bool is_locked_by_a_thread(const struct open_file *file)
{
    for (struct hold hold = {0}; hold_next(&hold, NULL, NULL);)
        if (hold.is_gpu && guards(hold.lock->key, file))
            return true;
    return false;
}

static bool is_locked_by_an_ancestor(struct actor *actor, const struct open_file *file)
{
    struct lock_line line;
    for (const struct open_file *lock = NULL; (lock = open_file_next(lock));)
        if ((lock->flags & FILE_INHERITED) && guards(open_file_key(lock), file) &&
            proc_fd_lock(actor, 0, lock->fd, &line))
            return true;
    return false;
}

/* The search for an inherited lock is made once, so that a child counts once. */
void blind_spots_ledger_opened(struct actor *actor, const struct open_file *file)
{
    if (is_locked_by_a_thread(file))
        missed_add(RECORD_MISSED_DETAIL,
                   "ledger accesses under another thread's lock, which are in no phase", 1);
    else if (notes_are_possible() && !atomic_exchange(&has_searched, true) &&
             is_locked_by_an_ancestor(actor, file))
        family_tell_of_ledger(actor);
}

void blind_spots_after_fork(void)
{
    if (has_searched)
        has_searched = false;
}
