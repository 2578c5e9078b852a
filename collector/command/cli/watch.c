/* gpuprof watch: folds a folder's records into its database, and writes its metrics. */
#include <stdlib.h>

#include "command/cli/cli.h"
#include "command/os/clock.h"
#include "command/watch/service.h"

#define SHORTEST_INTERVAL_NS (SECOND_NS / 100)

int watch_main(struct pool *pool, int argc, char **argv)
{
    struct service_settings settings = {.every_ns = 15 * SECOND_NS,
                                        .keep_ns = SECOND_NS * 86400 * 90};
    const struct flag flags[] = {
        {"once", NULL, "do one round and exit, as from cron", FLAG_SWITCH,
         .target = &settings.is_once},
        {"every", "T", "the time between rounds (default 15s)", FLAG_DURATION,
         .target = &settings.every_ns},
        {"keep", "T", "how long usage stays in the database (default 90d)", FLAG_DURATION,
         .target = &settings.keep_ns},
        {"prometheus", "FILE", "write metrics to FILE in each round, for node_exporter", FLAG_TEXT,
         .target = &settings.textfile},
        {0},
    };
    const struct usage usage = {
        "watch",
        "DIR",
        "Keeps a record folder small. It saves usage in DIR/usage.db, removes the records\n"
        "of finished processes, and adds from NVML those that run without the preload.\n",
        flags,
        .min_operands = 1,
        .max_operands = 1,
    };
    settings.folder = argv[cli_parse(pool, &usage, argc, argv)];
    if (settings.every_ns < SHORTEST_INTERVAL_NS)
        cli_bad_usage(&usage, "--every is 10ms or more");
    if (settings.keep_ns <= 0)
        cli_bad_usage(&usage, "--keep is more than 0; it takes a time such as 30d");
    if (!*settings.folder)
        cli_bad_usage(&usage, "the folder's name is empty");
    if (!cli_can_read_folder(pool, settings.folder))
        return EXIT_BAD_INPUT;
    return service_run(&settings) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
