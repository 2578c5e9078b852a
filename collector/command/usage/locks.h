/*
 * Which lock is a GPU's, and whose work was therefore done without it: docs/usage.md. It is decided
 * from all the accounts at once, so the order in which records were folded does not matter. Pure.
 */
#ifndef COMMAND_USAGE_LOCKS_H
#define COMMAND_USAGE_LOCKS_H

#include "command/usage/gpus.h"
#include "report/labels/name_sums.h"

struct usage_lock {
    const char *name;
    int64_t first_epoch_ns;
    int64_t last_epoch_ns;
    int64_t users;
    int64_t programs; /* each user's apart */
    struct name_sums takers;
};

/* Notes that the account took its locks for the GPU, between those instants. */
void usage_locks_note(struct pool *pool, struct usage_gpu *gpu, const struct usage_account *account,
                      int64_t first_epoch_ns, int64_t last_epoch_ns);

/* The rest need all the notes. This gives the stretches in which the account lacked the lock. */
struct list usage_locks_lacking(struct pool *pool, const struct usage_gpu *gpu,
                                const struct usage_account *account);

int64_t usage_locks_unlocked_ns(const struct usage_piece *piece, const struct list *lacking);

/* For an account with no GPU: the only one that its lock is taken for, or NULL. */
struct usage_gpu *usage_locks_gpu(struct pool *pool, const struct usage_gpus *gpus,
                                  const struct usage_account *account);

/* Of struct usage_lock: those that the most take. */
struct list usage_locks_leading(struct pool *pool, const struct usage_gpu *gpu);

#endif
