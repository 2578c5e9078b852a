#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "fixture.h"
#include "report/text/phases.h"

/* The table by its published format strings. */
static char *by_printf(const struct profile_sharing *sharing)
{
    static const char *const names[] = {"lock_acq",  "ledger_rd", "vram_qry",
                                        "ledger_wr", "lock_rel",  "wait_poll"};
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    int64_t total_us = 0;
    for (size_t i = 0; i < 6; i++)
        total_us += sharing->phases.of[i].duration.total_ns / 1000;
    fprintf(out, "\n┌─ GPU Sharing Profiler (%d ops, total %.1f ms) ─┐\n", (int)sharing->ops,
            (double)total_us / 1000);
    fprintf(out, "│ %10s │ %6s │ %8s │ %6s │\n", "phase", "count", "total_ms", "pct");
    fprintf(out, "│ ---------- │ ------ │ -------- │ ------ │\n");
    for (size_t i = 0; i < 6; i++) {
        const struct profile_duration *phase = &sharing->phases.of[i].duration;
        int64_t us = phase->total_ns / 1000;
        fprintf(out, "│ %10s │ %6d │ %8.2f │ %5.1f%% │\n", names[i], (int)phase->count,
                (double)us / 1000, total_us ? (double)us / (double)total_us * 100 : 0);
    }
    fprintf(out, "└────────────┴────────┴──────────┴────────┘\n");
    fclose(out);
    return text;
}

Test(phases, equal_printf_byte_for_byte)
{
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        struct profile_sharing sharing = {.ops = 1 + (int64_t)draw(&seed, 5000)};
        uint64_t limit_ns = UINT64_C(1) << draw(&seed, 44);
        for (size_t i = 0; i < PHASE_COUNT; i++) {
            sharing.phases.of[i].duration.count = (int64_t)draw(&seed, 1U << draw(&seed, 24));
            sharing.phases.of[i].duration.total_ns = (int64_t)draw(&seed, limit_ns);
        }
        struct text out = {.pool = &pool};
        phases_draw(&out, &sharing);
        char *expected = by_printf(&sharing);
        if (strcmp(text_string(&out), expected) != 0)
            cr_assert_fail("%s is not %s", text_string(&out), expected);
        free(expected);
    }
}

Test(phases, a_line_stands_in_for_no_ops)
{
    struct text out = {.pool = &pool};
    phases_draw(&out, &(struct profile_sharing){0});
    cr_assert_str_eq(text_string(&out), "\n[GpuProfiler] No operations recorded.\n");
}
