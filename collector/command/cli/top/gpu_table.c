#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "command/cli/top/tables.h"
#include "command/cli/top/words.h"
#include "command/os/printf.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"

#define NEARLY_FULL 0.9

static int64_t used_bytes(const struct top_gpu *gpu)
{
    return higher(gpu->used_bytes, gpu->recorded_bytes);
}

static size_t cells_for(int64_t bytes, int64_t total_bytes, size_t length)
{
    double cells = fmin((double)bytes / (double)total_bytes, 1) * (double)length;
    return bytes > 0 ? (size_t)fmax(round(cells), 1) : 0;
}

/* What the records have, what others have, and the rest: free only if NVML says so. */
static const char *memory_bar(struct pool *pool, const struct top_gpu *gpu, size_t length)
{
    int64_t total_bytes = gpu->device->total_bytes;
    struct text bar = {.pool = pool};
    if (total_bytes <= 0)
        return "";
    size_t used = cells_for(used_bytes(gpu), total_bytes, length);
    size_t recorded =
        cells_for(gpu->has_strangers || !gpu->users ? gpu->recorded_bytes : used_bytes(gpu),
                  total_bytes, length);
    text_add_repeated(&bar, "█", recorded);
    text_add_repeated(&bar, "▒", used - recorded);
    text_add_repeated(&bar, gpu->used_bytes >= 0 ? "░" : "·", length - used);
    return text_string(&bar);
}

static void add_memory(struct table *table, const struct top_gpu *gpu, size_t bar_length)
{
    struct pool *pool = table->pool;
    int64_t used = used_bytes(gpu), total = gpu->device->total_bytes;
    enum tone tone =
        total > 0 && (double)used > NEARLY_FULL * (double)total ? TONE_WARNING : TONE_PLAIN;
    table_text(table, memory_bar(pool, gpu, bar_length))->tone = tone;
    table_text(table, format_strings(pool, "%s%s", gpu->used_bytes >= 0 ? "" : "≥",
                                     used ? format_bytes(pool, used) : "0"))
        ->tone = tone;
    table_text(table, total > 0 ? format_bytes(pool, total) : "?");
}

static const char *waiters_of(struct pool *pool, const struct top_gpu *gpu, bool names_several)
{
    enum { MOST_NAMED = 3 };
    struct text names = {.pool = pool};
    size_t named = names_several ? MOST_NAMED : 1;
    for (size_t i = 0; i < gpu->waiters.count && i < named; i++) {
        const struct top_process *waiter = gpu->waiters.items[i];
        text_add(&names,
                 pool_printf(pool, "%s%s %s", i ? ", " : "", user_in_short(pool, waiter->row),
                             time_in_short(pool, seconds_of(waiter->wait->total_ns))));
    }
    if (gpu->waiters.count > named)
        text_add(&names, pool_printf(pool, " +%zu", gpu->waiters.count - named));
    return text_string(&names);
}

struct table *gpu_table(struct pool *pool, const struct top_scene *scene, size_t columns)
{
    size_t seconds = columns >= 160 ? TRAIL_SECONDS : columns >= 120 ? 30 : columns >= 80 ? 15 : 8;
    const struct column headings[] = {
        {"gpu", .cut = CUT_END, .least = 8},
        {"host", .cut = CUT_END, .least = 8, .optional = 2, .if_used = true},
        {"name", .cut = CUT_END, .least = 10, .optional = 3},
        {"memory", .left = true, .optional = 4},
        {.title = "used"},
        {.title = "of"},
        {.title = "busy"},
        {trail_title(pool, seconds), .left = true, .optional = 2},
        {"temp", .optional = 5, .if_used = true},
        {"power", .optional = 6, .if_used = true},
        {"waiting", .cut = CUT_MIDDLE, .least = 12, .optional = 1, .if_used = true},
        {0},
    };
    struct table *table = table_new(pool, NULL, headings);
    bool has_hosts = job_host_count(pool, scene->profile) > 1;
    for (size_t i = 0; i < scene->gpus.count; i++) {
        const struct top_gpu *gpu = scene->gpus.items[i];
        const char *name = gpu->device->name ? gpu->device->name : "?";
        table_text(table, gpu->label)->tone = TONE_STRONG;
        table_text(table, has_hosts && gpu->host ? gpu->host : "");
        table_text(table,
                   strncmp(name, "NVIDIA ", strlen("NVIDIA ")) ? name : name + strlen("NVIDIA "));
        add_memory(table, gpu, columns >= 120 ? 20 : 10);
        table_text(table, format_strings(pool, "%s%s",
                                         gpu->is_busy_partial && gpu->busy.at[0] < 1 ? "≥" : "",
                                         share_in_short(pool, gpu->busy.at[0])));
        table_text(table, trail_drawn(pool, &gpu->busy, 1, seconds, seconds))->tone = TONE_GOOD;
        table_text(table, gpu->temperature_c >= 0
                              ? pool_printf(pool, "%d°C", (int)gpu->temperature_c)
                              : "");
        table_text(table, gpu->power_mw >= 0
                              ? pool_printf(pool, "%d W", (int)(gpu->power_mw / 1000))
                              : "");
        struct cell *waiters = table_text(table, waiters_of(pool, gpu, true));
        waiters->shorter = waiters_of(pool, gpu, false);
        waiters->tone = TONE_WARNING;
    }
    return table;
}
