/* Answers a question about usage from pieces, whether a database or the records gave them. */
#ifndef COMMAND_USAGE_QUERY_H
#define COMMAND_USAGE_QUERY_H

#include "command/usage/gpus.h"
#include "command/usage/sweep.h"

enum usage_key { USAGE_USER, USAGE_PROGRAM, USAGE_GPU, USAGE_TIME, USAGE_KEY_COUNT };
enum { USAGE_MOST_STEPS = 100000 };

extern const char *const usage_key_names[USAGE_KEY_COUNT];

struct usage_query {
    int64_t since_epoch_ns; /* both are null for no limit */
    int64_t until_epoch_ns;
    int64_t now_epoch_ns;
    enum usage_key keys[USAGE_KEY_COUNT]; /* each once at most */
    size_t key_count;
    int64_t step_ns;          /* as calendar.h wants it; 0 for one that suits the range */
    int64_t dropped_epoch_ns; /* the time before this is not known to have been quiet */
};

bool usage_query_has(const struct usage_query *query, enum usage_key key);

/* Those that share a row, but for the time. What they are not grouped by is NULL. */
struct usage_group {
    const char *user;
    const char *program;
    const struct usage_gpu *gpu;
    uint32_t id;
};

struct usage_line {
    const struct usage_group *group;
    int64_t step_epoch_ns;  /* where its step begins, which may be before the range does */
    int64_t start_epoch_ns; /* its part of the range */
    int64_t end_epoch_ns;
    struct usage_sum sum; /* by time alone, a quiet step has a line of zeroes */
};

struct usage_answer {
    const struct usage_query *query;
    int64_t start_epoch_ns; /* the range, with its open ends set by the pieces; else null */
    int64_t end_epoch_ns;
    int64_t step_ns;   /* null unless it is by time */
    struct list lines; /* of struct usage_line: by time, then the longest held first */
    struct usage_sum total;
    struct list gpus;     /* of struct usage_gpu: those that were used in the range */
    struct list unlocked; /* likewise: those on which work was done without the lock */
    struct list notes;    /* of const char *: what the reader should know of the sources */
};

/* The pieces' outside_lock_ns is overwritten. NULL if that takes over USAGE_MOST_STEPS steps. */
struct usage_answer *usage_ask(struct pool *pool, const struct usage_query *query,
                               const struct list *pieces);

#endif
