/* Who waits for a lock or for memory now, and who has it. */
#ifndef COMMAND_CLI_TOP_QUEUE_H
#define COMMAND_CLI_TOP_QUEUE_H

#include "report/profile/profile.h"
#include "report/text/table.h"

struct top_queue {
    struct table *table; /* with no rows if nobody waits */
    struct list notes;   /* of const char *: why a holder is not known */
};

/* Beyond `most_rows`, a waiter is only counted. */
struct top_queue top_queue_of(struct pool *pool, const struct profile *profile, size_t most_rows);

#endif
