/* The unit of usage: what one account did in a stretch of time, taken as even throughout. */
#ifndef COMMAND_USAGE_PIECE_H
#define COMMAND_USAGE_PIECE_H

#include <stdint.h>

struct usage_account {
    const char *user;
    const char *program;
    const char *host;
    const char *gpu_uuid; /* NULL for a wait whose GPU is not known */
    int64_t gpu_number;   /* on its host; null if unknown */
    const char *lock;     /* the GPU lock that its job takes for that GPU, or NULL */
};

/* A figure that was not measured is null. */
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

#endif
