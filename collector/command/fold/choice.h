/* Chooses the finished workers that give up their rows, and says which are summed together. */
#ifndef COMMAND_FOLD_CHOICE_H
#define COMMAND_FOLD_CHOICE_H

#include "command/fold/outlook.h"
#include "report/profile/profile.h"

/* So many of the first and last to end well keep their rows, and as many of those that failed. */
enum { FIRST_ROWS = 96, LAST_ROWS = 32 };

/* Workers that are alike. All the members before `rows` are the same in each of them. */
struct kind {
    const char *program;
    const char *host;
    const char *run_id;
    const char *launcher_job;
    const char *device_uuid;
    const char *end;
    int64_t uid;
    int64_t rank;
    int64_t world_size;
    int64_t exit_code;
    int64_t signal;
    int64_t stretch;    /* see OUTLOOK_STRETCH_NS; or null */
    int64_t parent_pid; /* null unless their dismissal rests on it */
    int64_t pid_namespace;
    bool dismissed;
    bool used_gpu;
    bool lacks_activity;

    struct list rows; /* to be summed into one; some may be sums already */
};

/* Of struct kind. */
struct list choose_workers(struct pool *pool, const struct profile *profile,
                           const struct outlook *outlook);

#endif
