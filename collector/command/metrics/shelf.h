/* The tallies of the folders that are read together. Each folder has its own. */
#ifndef COMMAND_METRICS_SHELF_H
#define COMMAND_METRICS_SHELF_H

#include "command/metrics/tally.h"
#include "command/metrics/tally_file.h"

struct shelf {
    const char *folder;
    struct tally_file file;
    struct metrics_tally tally;
};

struct shelves {
    struct shelf *all;
    size_t count; /* 1 at least */
};

/* False, after a message, if another reader does not let go of a tally. `run_id` may be NULL. */
bool shelves_open(struct shelves *shelves, struct pool *pool, char *const *folders, size_t count,
                  const char *run_id);

/* That of the innermost folder that the path is in. */
struct shelf *shelf_of(const struct shelves *shelves, const char *path);

/* False, after a message here or in shelves_open, if one is not saved. */
bool shelves_save(struct shelves *shelves, int64_t now_s);

void shelves_close(struct shelves *shelves);

#endif
