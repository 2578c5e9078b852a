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
    CENSUS_REFUSED,
    CENSUS_LISTED,
    CENSUS_NO_NVML,
    CENSUS_NO_ANSWER,
    CENSUS_VERDICT_COUNT,
};

enum { CENSUS_GPUS = 64, CENSUS_UUID_BYTES = 48, CENSUS_STRANGERS = 48, CENSUS_NOTES = 768 };

/* What NVML shows is taken to have been so for at most this long before. */
#define CENSUS_REACH_NS INT64_C(2000000000)

/* A process that NVML listed, and that is not of the job. */
struct record_stranger {
    int32_t pid;
    uint32_t unused;
    int64_t uid;            /* -1 if unknown */
    uint64_t start_jiffies; /* 0 if unknown */
    uint64_t seen_ns;
    char command[SIGHTING_COMMAND_BYTES];
};

enum note_state { NOTE_NONE, NOTE_OPEN, NOTE_CLOSED };

/* What one process had on a GPU; with no pid, all that was in use there at first_ns. */
struct record_census_note {
    uint16_t state; /* enum note_state; stored last, with release order */
    uint16_t gpu;   /* an index into `uuids` */
    int32_t pid;
    uint64_t bytes;
    uint64_t others_bytes; /* of those, the ones that no other note and none of the job explains */
    uint64_t first_ns;
    uint64_t last_ns; /* while it is open, a little after NVML is next due to be asked */
};

/* The shim makes this entry when it may be short of memory, and `gpuprof run` fills it. */
struct record_memory_sightings {
    struct record_entry entry;
    uint64_t written;       /* the place in the ring of notes */
    uint64_t first_ns;      /* from when on the notes tell, or would have told, who had memory */
    uint64_t looked_ns;     /* when NVML was last asked for this process */
    uint64_t read_ns;       /* when it last answered */
    uint64_t served_ns;     /* out-of-memory errors before this need no more asking */
    uint64_t lost_ns;       /* notes up to then have been overwritten */
    uint64_t lost_bytes;    /* the most `others_bytes` among them */
    uint64_t pid_namespace; /* of the pids */
    uint32_t verdict;       /* enum census_verdict: the most telling so far, which is the lowest */
    uint32_t was_waiting;   /* at the last answer, so that one more is due to close the notes */
    char uuids[CENSUS_GPUS][CENSUS_UUID_BYTES];
    struct record_stranger strangers[CENSUS_STRANGERS];
    struct record_census_note notes[CENSUS_NOTES];
    uint32_t number_keys[CENSUS_GPUS]; /* of `uuids`: gpu_number_key; 0 for a MIG slice */
};

#endif
