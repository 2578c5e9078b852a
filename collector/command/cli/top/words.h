/* How figures and commands read in the narrow columns of `top`. NAN, or not known, is "?". */
#ifndef COMMAND_CLI_TOP_WORDS_H
#define COMMAND_CLI_TOP_WORDS_H

#include "command/cli/top/scene.h"

/* "97%", and "<1%" for a share that is not quite 0. */
const char *share_in_short(struct pool *pool, double share);

/* "1,234", "0.4". */
const char *rate_in_short(struct pool *pool, double rate);

/* "12s", "5m", "3h", "2d". */
const char *time_in_short(struct pool *pool, double seconds);

/* "12.5G". */
const char *bytes_in_short(struct pool *pool, int64_t bytes);

const char *kernel_time(struct pool *pool, double ns);

/* "5.0×". */
const char *kernel_factor(struct pool *pool, const struct top_kernel *kernel);

/* "train.py --lr 3e-4", without the interpreter and its flags. */
const char *command_from_program(struct pool *pool, const struct profile_process *process);

/* A bare uid where the name is not known. */
const char *user_in_short(struct pool *pool, const struct profile_process *process);

/* "train.py 4711", "rank 3", "8 processes". */
const char *kernel_users(struct pool *pool, const struct top_scene *scene,
                         const struct top_kernel *kernel);

/* The heading of a trail: "last 20s". */
const char *trail_title(struct pool *pool, size_t seconds);

#endif
