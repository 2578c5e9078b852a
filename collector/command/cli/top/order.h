/* The order of the processes' rows. */
#ifndef COMMAND_CLI_TOP_ORDER_H
#define COMMAND_CLI_TOP_ORDER_H

#include "command/cli/top/scene.h"

/* The first four put the largest first. */
enum sort_key { BY_BUSY, BY_MEMORY, BY_LAUNCHES, BY_IDLE, BY_GPU, BY_USER, BY_PID, BY_COMMAND };

/* By enum sort_key, and NULL. A name's first letter is its key on the keyboard. */
extern const char *const sort_key_names[];

struct row_order {
    int key; /* enum sort_key */
    bool is_reversed;
    struct pool pool;
    struct index figures; /* by process: the one that it was last sorted by */
};

/* A row keeps its place until its figure has changed by more than noise. */
void order_rows(struct row_order *order, struct pool *pool, struct list *processes);

void order_choose(struct row_order *order, enum sort_key key);

#endif
