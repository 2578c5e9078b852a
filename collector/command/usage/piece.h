/* The unit of usage: what one account did in a stretch of time, taken as even throughout. */
#ifndef COMMAND_USAGE_PIECE_H
#define COMMAND_USAGE_PIECE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "report/profile/shape.h"

/* A text that is not known is NULL. With no GPU, `lock` is the path that was waited for. */
struct usage_account {
    const char *user;
    const char *program;
    const char *host;
    const char *gpu_uuid; /* NULL for a wait whose GPU is not known */
    int64_t gpu_number;   /* on its host; null if unknown */
    const char *lock;     /* the GPU locks that its job takes for that GPU, one a line; or NULL */
};

/* It ends after it starts. A figure that was not measured is null, or NAN. */
struct usage_piece {
    const struct usage_account *account;
    int64_t start_epoch_ns;
    int64_t end_epoch_ns;
    int64_t held_ns;
    int64_t busy_ns;
    int64_t outside_lock_ns; /* the part of busy_ns in which its job held no GPU lock */
    int64_t launches;
    int64_t peak_bytes;
    double byte_seconds;
    double idle_byte_seconds; /* of memory that was held while the process had no work running */
    int64_t waited_ns;
    int64_t blocked_others_ns;
};

/* The one copy of `account` in `accounts`, which is made in `pool` if need be. */
const struct usage_account *usage_account_intern(struct pool *pool, struct index *accounts,
                                                 const struct usage_account *account);

/* Which of its figures are null, as a number below 256. */
unsigned usage_piece_kind(const struct usage_piece *piece);

/* The part of `amount` that falls in a range. Those of adjoining ranges add up exactly. */
int64_t usage_piece_share(const struct usage_piece *piece, int64_t amount, int64_t from_epoch_ns,
                          int64_t until_epoch_ns);

#endif
