#include "command/series/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/os/terminal.h"
#include "report/labels/units.h"

static bool is_shown(const struct progress *progress)
{
    return progress->total != 1 && isatty(STDERR_FILENO);
}

static bool redraws(const struct progress *progress)
{
    return progress->in_place && !terminal_is_dumb();
}

void progress_show(const struct progress *progress, const char *what)
{
    if (!is_shown(progress))
        return;
    fprintf(stderr, "gpuprof: run %" PRId64, progress->done + 1);
    if (progress->total > 0)
        fprintf(stderr, " of %" PRId64, progress->total);
    if (what)
        fprintf(stderr, " (%s)", what);
    if (progress->done > 0) {
        struct pool pool = {0};
        int64_t mean_ns = progress->spent_ns / progress->done;
        fprintf(stderr, ", %s a run", format_ns(&pool, mean_ns));
        if (progress->total > 0)
            fprintf(stderr, ", about %s left",
                    format_ns(&pool, mean_ns * (progress->total - progress->done)));
        pool_free(&pool);
    }
    fputs(redraws(progress) ? "\r" : "\n", stderr);
}

void progress_advance(struct progress *progress, int64_t wall_ns)
{
    if (is_shown(progress) && redraws(progress))
        fputs("\r\033[K", stderr);
    progress->done++;
    progress->spent_ns += wall_ns;
}
