/* The processes of a job: the program, and the orphans that fall to us when their parents end. */
#ifndef COMMAND_JOB_DESCENDANTS_H
#define COMMAND_JOB_DESCENDANTS_H

#include <sys/resource.h>

#include "command/job/watch.h"

struct descendants {
    pid_t program; /* 0 once it has ended */
    int program_status;
    uint64_t program_end_ns;
    bool is_alive;       /* some process of it is */
    struct rusage usage; /* of those that have been reaped */
    /* Children that are no part of the job, such as the tee of `2> >(tee log)`, by pid. */
    struct index bystanders;
    bool had_bystanders;
};

/* Before the program starts. */
void descendants_start(struct descendants *descendants, struct pool *pool);

/* Reaps the children that have ended, and tells `watch` how. `witness` becomes 0 if it has. */
void descendants_reap(struct descendants *descendants, struct watch *watch, pid_t *witness);

void descendants_signal(const struct descendants *descendants, int number);

/* Orphans fall to init again. */
void descendants_end(void);

#endif
