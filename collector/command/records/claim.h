/*
 * A claim keeps `gpuprof watch` from removing the records of a `gpuprof run` before its report. It
 * is a private hidden file with the run id, which that command keeps locked. The lock goes with its
 * process, in any container, and the file's owner says whose records it can be about.
 */
#ifndef COMMAND_RECORDS_CLAIM_H
#define COMMAND_RECORDS_CLAIM_H

#include <stdbool.h>

#include "base/pool.h"

struct run_claim {
    const char *path; /* NULL if none could be made */
    int fd;
};

struct run_claim claim_make(struct pool *pool, const char *folder, const char *run_id);
void claim_end(const struct run_claim *claim);

bool is_claim_name(const char *name);

/* The run id; NULL if the file is no claim. */
const char *claim_read(struct pool *pool, int fd, bool *is_held);

#endif
