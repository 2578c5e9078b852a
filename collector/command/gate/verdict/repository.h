/* Finds a file of the job in the repository that CI checked out. */
#ifndef COMMAND_GATE_VERDICT_REPOSITORY_H
#define COMMAND_GATE_VERDICT_REPOSITORY_H

#include "command/gate/sites/sites.h"

/* Both are real paths, or NULL if the current folder is gone. */
struct repository {
    struct pool *pool;
    const char *top; /* GITHUB_WORKSPACE, else git's top level, else the current folder */
    const char *here;
};

struct repository repository_find(struct pool *pool);

/* The path from the top, or NULL if there is no such file in the repository. */
const char *repository_path(const struct repository *repository, const char *path);

/* The same for a site's line, also where the job ran a copy: installed, or in a container. */
const char *repository_path_of_site(const struct repository *repository,
                                    const struct site_change *site);

#endif
