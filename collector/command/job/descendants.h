/*
 * The processes of a job: the program and all that it starts. This process is their subreaper, so
 * orphans are reparented to it.
 */
#ifndef COMMAND_JOB_DESCENDANTS_H
#define COMMAND_JOB_DESCENDANTS_H

#include <sys/resource.h>

#include "command/job/watch.h"

struct descendants {
    pid_t program; /* 0 once it has ended */
    int program_status;
    uint64_t program_end_ns;
    bool is_alive;       /* some process of the job is alive */
    struct rusage usage; /* of those that have been reaped */
    /* Children that are no part of the job, such as the tee of `2> >(tee log)`, by pid. */
    struct index bystanders;
    bool had_bystanders;
};

/* Call it before the program starts. Children that exist already become bystanders. */
void descendants_start(struct descendants *descendants, struct pool *pool);

/*
 * Reaps the children that have ended, and passes their status to `watch`. Sets `*witness` to 0 if
 * that child (see signals.h) is among them.
 */
void descendants_reap(struct descendants *descendants, struct watch *watch, pid_t *witness);

void descendants_signal(const struct descendants *descendants, int number);

/* Stops being a subreaper. */
void descendants_end(void);

#endif
