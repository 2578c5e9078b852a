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

/* What came of asking NVML about a GPU. */
enum census_verdict {
    CENSUS_NONE,
    CENSUS_FOREIGN_PIDS, /* some of its pids are of no process that can be seen from here */
    CENSUS_LISTED,
    CENSUS_REFUSED,
    CENSUS_NO_NVML,
    CENSUS_NO_ANSWER,
    CENSUS_VERDICT_COUNT,
};

enum { CENSUS_GPUS = 64, CENSUS_UUID_BYTES = 48, CENSUS_STRANGERS = 48, CENSUS_NOTES = 512 };

/* A process that NVML listed, and that is not of the job. */
struct record_stranger {
    int32_t pid;
    uint32_t unused;
    int64_t uid;            /* -1 if unknown */
    uint64_t start_jiffies; /* 0 if unknown */
    uint64_t seen_ns;
    char command[SIGHTING_COMMAND_BYTES];
};

/* What one process had on a GPU; with no pid, what was in use there when NVML was asked. */
struct record_census_note {
    uint16_t verdict; /* enum census_verdict; stored last, with release order */
    uint16_t gpu;     /* an index into `uuids` */
    int32_t pid;
    uint64_t bytes;
    uint64_t first_ns;
    uint64_t last_ns;
};

/* The shim makes this entry when it may be short of memory, and `gpuprof run` fills it. */
struct record_memory_sightings {
    struct record_entry entry;
    uint64_t written;       /* notes ever stored: they are a ring */
    uint64_t looked_ns;     /* when NVML was last asked for this process */
    uint64_t failures;      /* the out-of-memory errors that it had had by then */
    uint64_t pid_namespace; /* of the pids */
    uint32_t verdict;       /* enum census_verdict: the most telling so far, which is the lowest */
    uint32_t is_going_on;   /* it still waited then */
    char uuids[CENSUS_GPUS][CENSUS_UUID_BYTES];
    struct record_stranger strangers[CENSUS_STRANGERS];
    struct record_census_note notes[CENSUS_NOTES];
};

#endif
