/* What `gpuprof run` saw from outside, and noted in a waiter's record. See record/sharing.h. */
#ifndef RECORD_SIGHTINGS_H
#define RECORD_SIGHTINGS_H

#include "record/format.h"

enum sighting_verdict {
    SIGHTING_NONE,
    SIGHTING_FOUND,
    SIGHTING_NOT_LISTED,    /* in another container, or on another host */
    SIGHTING_NO_ACCESS,     /* the locker has exited, and other users' descriptors are hidden */
    SIGHTING_NO_DESCRIPTOR, /* the locker has exited, and no visible process has the file */
    SIGHTING_NO_LIST,       /* /proc/locks cannot be read */
    SIGHTING_VERDICT_COUNT,
};

enum { SIGHTING_COMMAND_BYTES = 272, SIGHTINGS_KEPT = 192 };

/*
 * A sighting is the result of a search of /proc for the holder of a lock that this process waits
 * for. Every check from first_ns to last_ns gave the same result.
 */
struct record_sighting {
    uint32_t verdict; /* enum sighting_verdict; stored last, with release order */
    int32_t pid;
    int64_t uid; /* -1 if unknown */
    uint64_t device;
    uint64_t inode;
    uint64_t first_ns;
    uint64_t last_ns;
    char command[SIGHTING_COMMAND_BYTES]; /* as in RECORD_COMMAND */
};

/* The shim makes this entry and `gpuprof run` fills it, as a ring. */
struct record_sightings {
    struct record_entry entry;
    uint64_t written;      /* sightings ever stored */
    uint64_t looked_ns;    /* the last check on this process's waiters */
    uint64_t explained_ns; /* the last check at which a profiled process held the lock */
    struct record_sighting sightings[SIGHTINGS_KEPT];
};

#endif
