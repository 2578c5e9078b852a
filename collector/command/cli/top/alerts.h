/* The lines above the tables: the sums, and what is worth knowing at once. */
#ifndef COMMAND_CLI_TOP_ALERTS_H
#define COMMAND_CLI_TOP_ALERTS_H

#include "command/cli/top/scene.h"

/* "2 running, 1 ended; 1,200 launches/s; 64.0 MiB reserved". */
const char *top_summary(struct pool *pool, const struct top_scene *scene);

/* Of struct note, the weightiest first. */
struct list top_alerts(struct pool *pool, const struct top_scene *scene, size_t columns);

/* What the screen cannot show, in one line; NULL if there is nothing. */
const char *top_limits(struct pool *pool, const struct top_scene *scene);

#endif
