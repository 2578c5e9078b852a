/* One process's record file, as `gpuprof run` maps it, marks it and copies it. */
#ifndef COMMAND_LIVE_LIVE_RECORD_H
#define COMMAND_LIVE_LIVE_RECORD_H

#include "command/live/live.h"
#include "command/records/record_file.h"

struct watched {
    struct live_record live;
    struct record_file *file; /* its header and identity are as of the last look */
    int fd;                   /* outlasts the name, which a process removes from a spool */
    int pidfd;
    uint64_t gpu_calls;
    bool is_waiting; /* inside a CUDA call, or for a lock */
    bool is_gone;
    bool is_copied;
};

/* NULL if it cannot be opened. */
struct watched *watched_open(struct pool *pool, struct record_file *file);

/* Indexes the record anew, and learns whether the process lives. False if it cannot be read. */
bool watched_look(struct watched *watched, uint64_t now_ns);

/* How a process that is gone ended, as wait gives it; -1 if the kernel does not tell. */
int watched_wait_status(const struct watched *watched);

/* Notes the death in the record. `wait_status` may be -1. */
void watched_mark_gone(struct watched *watched, int wait_status, uint64_t now_ns);

/* Puts the record into `folder` in one step. False sets errno. */
bool watched_copy(struct watched *watched, const char *folder);

/* May be repeated. */
void watched_close(struct watched *watched);

#endif
