/* Those who share a GPU, by the names that their users know: the job, not its helper. */
#ifndef REPORT_LABELS_JOBS_H
#define REPORT_LABELS_JOBS_H

#include "report/profile/profile.h"

struct job_names;

/* Costs nothing until a name is asked for. */
struct job_names *job_names(struct pool *pool, const struct profile *profile);

/* The process, with its job's command if it is a helper. NULL for an unknown id. */
const struct profile_process *job_of(struct job_names *names, int64_t id);

/* As process_label: "train.py 4711", "rank 3", "unknown". */
const char *job_label(struct job_names *names, int64_t id);

/* With the user, and what tells it from commands like it: "train.py 4711 (alice, --lr 3e-4)". */
const char *job_title(struct job_names *names, int64_t id);

/* Whether it takes some of its arguments to tell it from another run of its program. */
bool job_has_lookalikes(struct job_names *names, int64_t id);

/* As command_in_short. NULL if the command is not known. */
const char *job_short_command(struct job_names *names, int64_t id);

#endif
