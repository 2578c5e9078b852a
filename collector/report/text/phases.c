#include "report/text/phases.h"

#include <string.h>

#include "report/labels/units.h"

/* As "%*s" does. */
static const char *padded(struct pool *pool, size_t width, const char *string)
{
    struct text text = {.pool = pool};
    size_t length = strlen(string);
    text_add_repeated(&text, " ", length < width ? width - length : 0);
    text_add(&text, string);
    return text_string(&text);
}

static int64_t whole_us(const struct profile_sharing *sharing, size_t phase)
{
    return sharing->phases.of[phase].duration.total_ns / 1000;
}

void phases_draw(struct text *out, const struct profile_sharing *sharing)
{
    struct pool *pool = out->pool;
    if (sharing->ops <= 0) {
        text_add(out, "\n[GpuProfiler] No operations recorded.\n");
        return;
    }
    int64_t total_us = 0;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        total_us += whole_us(sharing, phase);
    text_add(out, format_strings(pool,
                                 "\n┌─ GPU Sharing Profiler (%s ops, total %s ms) ─┐\n"
                                 "│      phase │  count │ total_ms │    pct │\n"
                                 "│ ---------- │ ------ │ -------- │ ------ │\n",
                                 format_number(pool, sharing->ops),
                                 format_real(pool, (double)total_us / 1000, 1)));
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        double us = (double)whole_us(sharing, phase);
        double percent = total_us > 0 ? us / (double)total_us * 100 : 0;
        int64_t count = sharing->phases.of[phase].duration.count;
        text_add(out, format_strings(pool, "│ %s │ %s │ %s │ %s%% │\n",
                                     padded(pool, 10, sharing_phase_names[phase]),
                                     padded(pool, 6, format_number(pool, count)),
                                     padded(pool, 8, format_real(pool, us / 1000, 2)),
                                     padded(pool, 5, format_real(pool, percent, 1))));
    }
    text_add(out, "└────────────┴────────┴──────────┴────────┘\n");
}
