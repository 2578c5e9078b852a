/* The screen's tables, for a terminal of so many columns. */
#ifndef COMMAND_CLI_TOP_TABLES_H
#define COMMAND_CLI_TOP_TABLES_H

#include "command/cli/top/order.h"
#include "report/text/table.h"

struct table *gpu_table(struct pool *pool, const struct top_scene *scene, size_t columns);

/* `processes` are struct top_process. The heading marks what they are sorted by. */
struct table *process_table(struct pool *pool, const struct top_scene *scene,
                            const struct list *processes, const struct row_order *order,
                            size_t columns);

struct table *kernel_table(struct pool *pool, const struct top_scene *scene, size_t most_rows);

#endif
