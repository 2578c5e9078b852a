/* The parts of `gpuprof usage`. */
#ifndef COMMAND_CLI_USAGE_USAGE_H
#define COMMAND_CLI_USAGE_USAGE_H

#include "command/cli/cli.h"
#include "command/usage/query.h"

/* These read a flag's value, and exit after a message if they cannot. NULL gives null, and 0. */
int64_t instant_of_flag(struct pool *pool, const struct usage *usage, const char *flag,
                        const char *text, int64_t now_epoch_ns);
int64_t step_of_flag(struct pool *pool, const struct usage *usage, const char *text);

struct usage_sources {
    struct list pieces;
    struct list notes;        /* of const char *: what they lack */
    int64_t dropped_epoch_ns; /* up to when --keep has dropped a part of the range; or 0 */
};

/* Reads the records and the databases of the folders. False after a message. */
bool usage_sources_read(struct usage_sources *sources, struct pool *pool, char *const *folders,
                        size_t count, const struct usage_query *query);

#endif
