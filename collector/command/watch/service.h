/* The rounds of `gpuprof watch`. */
#ifndef COMMAND_WATCH_SERVICE_H
#define COMMAND_WATCH_SERVICE_H

#include <stdbool.h>
#include <stdint.h>

struct service_settings {
    char *folder;
    const char *textfile; /* or NULL */
    bool is_once;
    int64_t every_ns;
    int64_t keep_ns;
};

/*
 * Runs one round, or rounds until SIGTERM or SIGINT. False, after a message, if the folder cannot
 * be had or the one round failed. A service outlives other faults, and tells of each once.
 */
bool service_run(const struct service_settings *settings);

#endif
