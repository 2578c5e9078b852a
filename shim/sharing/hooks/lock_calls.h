/* What the hooks of flock, fcntl and lockf do before and after the real call. */
#ifndef SHIM_SHARING_HOOKS_LOCK_CALLS_H
#define SHIM_SHARING_HOOKS_LOCK_CALLS_H

#include <fcntl.h>

#include "base/lock_line.h"
#include "sharing/locks/open_files.h"

/*
 * fcntl's intent is unknown before the call: its struct flock may be a bad pointer, and is safe to
 * read only once the kernel has accepted it.
 */
enum lock_intent { INTENT_LOCK, INTENT_UNLOCK, INTENT_UNKNOWN };

struct lock_call {
    /* The hook sets these. */
    int fd;
    enum claim_family family;
    enum lock_intent intent;
    bool blocks;

    struct open_file *file; /* NULL if the call is of no interest */
    uint64_t start_ns;
    uint64_t switches;
    bool has_inherited_lock;
    struct lock_line inherited;
};

void lock_call_begin(struct lock_call *call);

/* `error` is 0 or the call's errno. `request` is read only if `error` shows the kernel read it. */
void lock_call_end(const struct lock_call *call, const struct flock *request, int error);

#endif
