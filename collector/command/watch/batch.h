/*
 * One survey of the folder, or of its next few thousand records. The order is what makes a kill
 * harmless: the tally is saved, then the database is committed, and only then is a record removed.
 */
#ifndef COMMAND_WATCH_BATCH_H
#define COMMAND_WATCH_BATCH_H

#include "command/store/write.h"

struct batch_request {
    struct store *store;
    char *folder;
    const char *textfile; /* or NULL */
    struct store_clock clock;
    struct outsider_watch *outsiders;
    int64_t patience_ns; /* with NVML */
    /* 0 for a round's first batch. It becomes the next one's, or null after the last. */
    int64_t from_epoch_ns;
    size_t met_count; /* of records; each batch adds to it */
};

/* False after a message. What could not be done is left for the next round. */
bool batch_run(struct batch_request *request);

#endif
