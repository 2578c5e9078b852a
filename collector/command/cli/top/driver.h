/* What NVML says of the GPUs. An errand asks, and a look never waits long for it. */
#ifndef COMMAND_CLI_TOP_DRIVER_H
#define COMMAND_CLI_TOP_DRIVER_H

#include <pthread.h>

#include "command/machine/census.h"

/* Null where NVML does not say. */
struct gauges {
    const struct census_gpu *census;
    const char *name;
    int64_t number; /* null for a MIG slice */
    int64_t total_bytes;
    int64_t busy_percent;
    int64_t temperature_c;
    int64_t power_mw;
};

struct driver_answer {
    struct census census;
    struct list gauges; /* of struct gauges, in the census's pool */
    uint64_t asked_ns;
};

/* All zeroes is a start. It must outlast an errand that never comes back. */
struct top_driver {
    struct driver_answer answers[2]; /* the errand fills one while the other is read */
    size_t asked;
    bool has_answer;
    bool is_out;
    pthread_t errand;
};

/* Asks, unless the last question is still open. `own_pids`, of pid_t, have records. */
void top_driver_ask(struct top_driver *driver, const struct list *own_pids);

/* The latest answer, after a wait of up to `patience_ns`. NULL if there is no recent one. */
struct driver_answer *top_driver_answer(struct top_driver *driver, uint64_t patience_ns);

#endif
