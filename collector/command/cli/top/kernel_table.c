#include <math.h>

#include "command/cli/top/tables.h"
#include "command/cli/top/words.h"

struct table *kernel_table(struct pool *pool, const struct top_scene *scene, size_t most_rows)
{
    static const struct column headings[] = {
        {"kernel", .cut = CUT_END, .least = 16},
        {"launch/s", .optional = 2},
        {"busy", .optional = 3},
        {.title = "now"},
        {.title = "usual"},
        {"slower", .if_used = true},
        {"process", .cut = CUT_MIDDLE, .least = 12, .optional = 1},
        {0},
    };
    struct table *table = table_new(pool, NULL, headings);
    for (size_t i = 0; i < scene->kernels.count && i < most_rows; i++) {
        const struct top_kernel *kernel = scene->kernels.items[i];
        double share = kernel->launches * kernel->now_ns / 1e9 / (double)kernel->processes.count;
        table_text(table, kernel->label);
        table_text(table, rate_in_short(pool, kernel->launches));
        table_text(table, share_in_short(pool, share > 1 ? 1 : share));
        table_text(table, kernel_time(pool, kernel->now_ns));
        table_text(table, kernel_time(pool, kernel->usual_ns));
        table_text(table, kernel->slow_since_s ? kernel_factor(pool, kernel) : "");
        table_text(table, kernel_users(pool, scene, kernel));
        table_end_row(table, kernel->slow_since_s ? TONE_BAD : TONE_PLAIN);
    }
    return table;
}
