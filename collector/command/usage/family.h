/* Which of a survey's processes belong to one job, and which locks and GPUs that job has. */
#ifndef COMMAND_USAGE_FAMILY_H
#define COMMAND_USAGE_FAMILY_H

#include "command/usage/party.h"

/* Sets each party's `parent` and `workers`, and keeps the records that living relatives need. */
void family_link(struct pool *pool, const struct list *parties);

bool family_is_one_job(const struct usage_party *a, const struct usage_party *b);

/* What a process waited or held a lock for: its own GPUs, or those of the workers that it ran. */
struct purpose {
    const char *program;
    struct list gpus; /* of struct party_gpu; empty if they are not known */
};

/* At about that time. With a lock's path, only the GPUs that the lock is for. */
struct purpose family_purpose(struct pool *pool, const struct usage_party *party, int64_t epoch_ns,
                              const char *path);

/* The locks that the process or an ancestor takes for a GPU that the process works on. */
struct cover {
    const char *locks; /* as in struct usage_account */
    bool has_ledger;
    bool has_foreign;  /* some lock is for another GPU */
    struct list holds; /* the ancestors': of struct usage_stretch, in order and apart */
};

struct cover family_cover(struct pool *pool, const struct usage_party *party,
                          const struct party_gpu *gpu);

#endif
