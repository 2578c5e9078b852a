/* The physical GPUs that some accounts name: a GPU is its UUID, whatever else is known of it. */
#ifndef COMMAND_USAGE_GPUS_H
#define COMMAND_USAGE_GPUS_H

#include "command/usage/piece.h"

struct usage_gpu {
    uint32_t id; /* from 1 */
    const char *uuid;
    const char *host;
    int64_t number;    /* null if it is unknown, or names two GPUs of the host */
    const char *label; /* "2", "node1:2" or "3f9a12bc"; for a MIG slice, "2/3f9a12bc" */
    struct list locks; /* of struct usage_lock */
};

/* All zeroes is empty. */
struct usage_gpus {
    struct list all;
    struct index by_name;
};

/* NULL for an account that names none. */
struct usage_gpu *usage_gpus_add(struct pool *pool, struct usage_gpus *gpus,
                                 const struct usage_account *account);

/* Sets the labels, by the rules of report/labels/gpus.h. */
void usage_gpus_label(struct pool *pool, const struct usage_gpus *gpus);

/* By host and number. Either may be NULL, which comes last. */
int usage_gpus_compare(const void *left, const void *right);

#endif
