/* Looks at the folders and the GPUs, again and again. */
#ifndef COMMAND_CLI_TOP_LOOK_H
#define COMMAND_CLI_TOP_LOOK_H

#include "command/cli/top/driver.h"
#include "command/cli/top/folder.h"
#include "command/cli/top/kernels.h"

/* So many of the ended can be listed. */
enum { MOST_ENDED = 500 };

/* A failure is worth a line for so long. */
enum { FRESH_S = 300 };

/* Set `folder` as it asks. It must outlast an NVML that never answers. */
struct looker {
    struct top_folder folder;
    struct top_driver driver;
    struct kernel_labels labels;
    struct pool user_pool;
    struct index users;
    struct pool pools[2]; /* for the latest scene and the one before it, by turns */
    struct top_scene *scene;
    size_t looks;
};

/*
 * Replaces `scene`, and waits for NVML for up to `patience_ns`. Unless it `lists_ended`, it reads
 * only those of the ended that bear on the present.
 */
void looker_look(struct looker *looker, uint64_t patience_ns, bool lists_ended);

#endif
