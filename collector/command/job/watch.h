/*
 * Follows the record files of a running job from outside: notes each process's signs of life and
 * its death in its record, and carries spooled records to their folder.
 */
#ifndef COMMAND_JOB_WATCH_H
#define COMMAND_JOB_WATCH_H

#include <sys/types.h>

#include "command/job/setup.h"
#include "command/live/memory_watch.h"

/* A SIGKILL this long before a job's end was no part of its teardown. */
#define TEARDOWN_NS UINT64_C(10000000000)

struct watch {
    struct pool pool;
    const struct setup *setup;
    struct list names;     /* of struct name: the record files seen so far */
    struct index statuses; /* of the children that were reaped, by pid */
    struct list all;       /* of struct live_record */
    struct list open;      /* those in `all` that may still change */
    struct list running;   /* those of the open ones that can be read */
    uint64_t gpu_calls;    /* of all processes so far */
    size_t waiting;        /* processes that are inside a CUDA call or wait for a lock */
    bool is_blind;         /* some process does GPU work that cannot be seen */
    int64_t unmarked;      /* new files with no run id, which watch_files has left out */
    int64_t removed;       /* files that were watched, and that watch_files no longer found */
    size_t ended;          /* processes that the latest look found gone */
    uint64_t look_ns;      /* when that look began */
    uint64_t next_copy_ns;
    bool copy_failed;
    struct memory_watch memory;
};

/* Call it before the job starts: record files that exist already are ignored from then on. */
void watch_start(struct watch *watch, const struct setup *setup);

/* Polls once: opens new record files, rereads the open ones, and marks processes that have died. */
void watch_look(struct watch *watch);

/* Tells how a child of this process ended. */
void watch_reaped(struct watch *watch, pid_t pid, int wait_status);

/*
 * Forgets the records that are LIVE_FOLDED, and frees their memory. Call it right after a look: it
 * moves the other records, and drops the wait statuses, which that look has used.
 */
void watch_forget_folded(struct watch *watch);

/* Whether a job that succeeds at `now_ns` may itself have ended a worker by this signal, or 0. */
bool was_torn_down(int64_t signal, uint64_t death_ns, uint64_t now_ns);

/* The job has succeeded: marks the workers that it tore down or left behind. */
void watch_dismiss(struct watch *watch);

/* The job's record files as they are now, of struct record_file. Called once. */
struct list watch_files(struct watch *watch, struct pool *pool);

/* The record files of other runs in the job's folder, of struct record_file. */
struct list watch_other_files(struct watch *watch, struct pool *pool);

void watch_end(struct watch *watch);

#endif
