/*
 * A lock of flock's or the OFD kind belongs to an open file, which children inherit. A keeper is a
 * process that still has that file after the lock's taker has closed it, or ended.
 */
#ifndef RECORD_KEEPERS_H
#define RECORD_KEEPERS_H

#include "record/locks.h"
#include "record/sightings.h"

enum { RECORD_KEEPER = RECORD_SHARING_BASE + 0x40 };

/* A POSIX lock is not inherited, and /proc does not tell one shared OFD lock from another. */
static inline bool claim_can_be_traced(const struct record_claim *claim)
{
    return claim->family == CLAIM_FLOCK || (claim->family == CLAIM_OFD && !claim->shared);
}

enum keeper_state {
    KEEPER_NONE,
    KEEPER_FOUND,    /* this process is the taker, and another had the lock as it let go or died */
    KEEPER_CLOSED,   /* this process was a keeper, until it closed the file or ended */
    KEEPER_UNLOCKED, /* this process unlocked a lock that it had inherited */
};

struct record_keeper {
    struct record_entry entry;
    uint32_t state; /* enum keeper_state; cleared first and stored last, with release order */
    int32_t locker; /* the pid that the kernel lists for the lock; not positive if it has none */
    struct record_claim claim;
    /*
     * The keeper had the lock from first_ns to last_ns. For KEEPER_FOUND, `gpuprof run` moves
     * last_ns on and describes the process, and puts in another if that one outlasts it.
     */
    struct record_sighting seen;
    uint64_t gone_ns; /* when `gpuprof run` found that nobody had it any more; or 0 */
    int32_t fd;       /* the descriptor's number, which is the same in every child as a rule */
};

#endif
