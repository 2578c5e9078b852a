/* The locks that this process holds. One thread may take a lock and another release it. */
#ifndef SHIM_SHARING_LOCKS_HOLDS_H
#define SHIM_SHARING_LOCKS_HOLDS_H

#include "sharing/locks/open_files.h"

struct hold {
    uint32_t id;
    int32_t tid;
    uint64_t start_ns;
    struct record_claim claim;
    struct open_file *file;
    struct lock_file *lock;
    bool is_gpu;  /* the lock was known as a GPU lock when it was taken */
    bool adopted; /* a child took it, or this process before an exec */
};

/* Sets `hold->id`, to 0 if there is no room. */
void hold_add(struct hold *hold);

/*
 * Copies out the first hold after `hold->id` (0 at first), and says whether there is one. With a
 * `file`, only holds that an unlock of `claim` through that file would end.
 */
bool hold_next(struct hold *hold, const struct open_file *file, const struct record_claim *claim);

/*
 * After a lock conversion: the hold covers every byte that it has ever covered, and is shared
 * only if it always was.
 */
void hold_widen(struct hold *hold, const struct record_claim *claim);

/* False if another thread has already removed it. */
bool hold_remove(const struct hold *hold);

bool hold_is_live(uint32_t id);

/* Tells the record what the process's end will mean for this hold. */
void hold_set_state(const struct hold *hold, enum hold_state state);

/* The latest that a hold can have ended, which is found at `now_ns` to have no descriptor. */
uint64_t hold_unseen_end_ns(const struct hold *hold, uint64_t now_ns);

void holds_after_fork(void);

#endif
