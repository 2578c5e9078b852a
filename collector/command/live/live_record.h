/*
 * The record of a process on this host, while that process is still writing it. `gpuprof run` polls
 * it, notes the process's death in it, and copies it out of the spool.
 */
#ifndef COMMAND_LIVE_LIVE_RECORD_H
#define COMMAND_LIVE_LIVE_RECORD_H

#include <sys/types.h>

#include "command/records/mapping.h"
#include "command/records/record_file.h"

/*
 * Pointers into the record are valid only until the next live_record_look, which may remap the
 * file.
 */
struct live_record {
    /*
     * Indexed anew at each look, so that it has the entries made meanwhile. The mapping is shared:
     * what is stored into an entry is there for every later report.
     */
    struct record record;
    struct record_process *identity; /* NULL while the record cannot be read */
    pid_t pid;                       /* as this process sees it; 0 if it cannot */

    struct mapping mapping;
    struct pool pool;         /* of the latest look */
    struct record_file *file; /* its header and identity are as of the last look */
    int fd;                   /* stays valid after the process unlinks its spool file */
    int pidfd;
    uint64_t gpu_calls;
    bool is_waiting; /* inside a CUDA call, or for a lock */
    bool was_sought; /* /proc has been searched for the process */
    bool is_gone;
    bool is_copied;
    bool is_unreadable; /* its memory, by python/pauses.c */

    /* Kept by job/folding.c, once the process is gone. */
    enum { LIVE_UNSETTLED, LIVE_SETTLED, LIVE_FOLDED, LIVE_STAYS } fate;
    uint64_t reaped_ns; /* CLOCK_BOOTTIME when it was first seen to have been waited for; or 0 */
    uint64_t next_check_ns;
};

/* NULL if it cannot be opened. */
struct live_record *live_record_open(struct pool *pool, struct record_file *file);

/* Moves the struct and its `file` to another pool. The old ones must not be used again. */
struct live_record *live_record_move(struct pool *pool, const struct live_record *live);

/* Indexes the record anew, and learns whether the process lives. False if it cannot be read. */
bool live_record_look(struct live_record *live, uint64_t now_ns);

/* Sets `gpu_calls` and `is_waiting` from the record, as each look does. */
void live_record_read_threads(struct live_record *live);

/* How a process that is gone ended, as wait gives it; -1 if the kernel does not tell. */
int live_record_wait_status(const struct live_record *live);

/* Notes the death in the record. `wait_status` may be -1. */
void live_record_mark_gone(struct live_record *live, int wait_status, uint64_t now_ns);

/* Copies the record into `folder` atomically. False sets errno. */
bool live_record_copy(struct live_record *live, const char *folder);

/* May be repeated. */
void live_record_close(struct live_record *live);

#endif
