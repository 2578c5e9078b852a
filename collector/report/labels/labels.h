/* What processes, regions, locks and functions are called in every view. */
#ifndef REPORT_LABELS_LABELS_H
#define REPORT_LABELS_LABELS_H

#include "report/labels/name_sums.h"
#include "report/profile/profile.h"

/* A region's path, "train/step"; "" for none. */
const char *path_label(struct pool *pool, const struct list *path);

/* A C++ function or kernel, short enough for a sentence. */
const char *function_label(struct pool *pool, const char *name);

/* As much of the lock's path as tells which it is. `names` is from lock_names. */
const char *lock_label(const struct name_sums *names, const char *lock, const char *path);
struct name_sums lock_names(struct pool *pool, const struct profile *profile);

/* The program without its folder, and the start of its arguments. NULL if unknown. */
const char *process_command(struct pool *pool, const struct profile_process *process);

/* The program's name or, for an interpreter, that of its script. NULL if unknown. */
const char *process_program(const struct profile_process *process);

/* "rank 3", "train.py 4711", "train.py 4711 on node2"; for NULL, "unknown". */
const char *process_label(struct pool *pool, const struct profile_process *process, bool with_host);

/* "root", "uid 1000" or "unknown". */
const char *process_user(struct pool *pool, const struct profile_process *process);

/* "exit 0", "SIGKILL", "running". */
const char *process_ending(struct pool *pool, const struct profile_process *process);

/* The profiled process that the job is named after, or NULL. */
const struct profile_process *job_main_process(const struct profile *profile);

size_t job_host_count(struct pool *pool, const struct profile *profile);

/* Whether a device says of itself that it is simulated. */
bool profile_is_simulated(const struct profile *profile);

int64_t history_peak_bytes(const struct profile_memory_history *history);

/* "about 12.5 ms at stake", or NULL. */
const char *advice_stake(struct pool *pool, const struct profile_advice *advice);

#endif
