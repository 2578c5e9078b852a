/* Tells apart the runs whose record files lie in one folder. */
#ifndef COMMAND_RECORDS_RUN_IDS_H
#define COMMAND_RECORDS_RUN_IDS_H

#include "command/records/record_file.h"

struct recorded_run {
    const char *name; /* its run id, or else its launcher's job; "" if it has neither */
    struct list files;
    uint64_t latest_start_epoch_ns;
    uint64_t start_epoch_ns; /* this and the end are set only if the name has parts */
    uint64_t end_epoch_ns;
};

/* Of struct recorded_run, the latest first. Files that name no process belong to none. */
struct list recorded_runs(struct pool *pool, const struct list *files);

/*
 * Estimates how many consecutive runs the files come from. For each host and rank it counts the
 * busy periods, between which no process was alive, and returns the largest count. A gap between
 * processes with the same run id starts no new period.
 */
size_t recorded_periods(struct pool *pool, const struct list *files);

/* Whether a record with `run_id` belongs to `run`, or to a `gpuprof run` inside it. */
bool run_id_is_within(const char *run_id, const char *run);

/* The same, or it was given the run id by hand, without the "#" suffix, as on another host. */
bool run_id_belongs_to(const char *run_id, const char *run);

#endif
