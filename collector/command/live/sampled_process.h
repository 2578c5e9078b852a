/* A process that the sampler samples, through its record file, which is mapped for writing. */
#ifndef COMMAND_LIVE_SAMPLED_PROCESS_H
#define COMMAND_LIVE_SAMPLED_PROCESS_H

#include <sys/types.h>

#include "command/records/mapping.h"
#include "record/regions_sampling.h"
#include "report/merge/record.h"

enum sampled_state {
    SAMPLED_WAITING, /* the file is still being made */
    SAMPLED_SAMPLING,
    SAMPLED_OVER, /* its process has ended, or is not this sampler's */
};

struct sampled_process {
    const char *folder;
    const char *path;
    const char *run_id;
    enum sampled_state state;

    struct mapping mapping;
    struct pool pool; /* of the latest sampled_refresh */
    const struct record_header *header;
    struct list threads;
    struct index regions;
    const struct window_state *window; /* NULL for one that is always open */
    struct mapping shared_window;
    struct sampling sampling;
    bool is_behind; /* a thread is in a region that is newer than `regions` */
    pid_t pid;      /* as this process sees it; 0 if it cannot */
    uint64_t checked_ns;
};

/* Takes in the entries that have been made since the last time, and sees if the process lives. */
void sampled_refresh(struct sampled_process *process);

void sampled_sample(struct sampled_process *process, uint64_t elapsed_ns);
void sampled_end(struct sampled_process *process);

#endif
