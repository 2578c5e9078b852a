/* The record of a process on this host, mapped while the process writes it. */
#ifndef COMMAND_LIVE_LIVE_H
#define COMMAND_LIVE_LIVE_H

#include <sys/types.h>

#include "record/process.h"
#include "report/merge/record.h"

/* Its address lasts for the whole job. Entry addresses last only until `generation` changes. */
struct live_record {
    const char *path;
    /*
     * Indexed anew at each look, so that it has the entries made meanwhile. Under `gpuprof run` the
     * mapping is writable: what a watcher stores into an entry is there for every later report.
     */
    struct record record;
    uint64_t generation;
    struct record_process *identity;
    pid_t pid; /* as this process sees it; 0 if it cannot */

    struct pool pool;
    void *bytes;
    size_t length;
};

#endif
