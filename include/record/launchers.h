/* A process's rank, from the variables that launchers set. Safe in a signal handler. */
#ifndef RECORD_LAUNCHERS_H
#define RECORD_LAUNCHERS_H

#include <stdlib.h>

#include "record/options.h"

enum { LAUNCHER_MAX_RANKS = 100000000 };

/* A process's position in a distributed job. */
struct launcher_place {
    int32_t rank;       /* -1 for none */
    int32_t world_size; /* -1 if unknown */
    const char *job;    /* NULL if the launcher has no name for it */
    const char *step;   /* a part of that job, or NULL */
};

static inline int32_t launcher_number(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    uint32_t number;
    if (!text || !strpbrk(text, "0123456789") ||
        !option_parse_number(text, LAUNCHER_MAX_RANKS, &number))
        return -1;
    return (int32_t)number;
}

static inline const char *launcher_text(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    return text && *text ? text : NULL;
}

/* A Slurm batch script is given rank 0 of all tasks, though it runs alone. */
static inline bool launcher_is_batch_script(void)
{
    const char *environment = getenv("ENVIRONMENT");
    return environment && strcmp(environment, "BATCH") == 0 && !getenv("SLURM_STEP_ID");
}

static inline struct launcher_place launcher_place(void)
{
    /* Launchers nest, as in `srun torchrun`, so the one that is usually innermost comes first. */
    static const struct {
        const char *rank, *size, *needs, *job;
    } launchers[] = {
        {"RANK", "WORLD_SIZE", "LOCAL_RANK", "TORCHELASTIC_RUN_ID"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", NULL, "PMIX_NAMESPACE"},
        {"PMI_RANK", "PMI_SIZE", NULL, "PMI_JOBID"},
        {"RANK", "WORLD_SIZE", "WORLD_SIZE", "TORCHELASTIC_RUN_ID"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS", NULL},
        {"SLURM_PROCID", "SLURM_NTASKS", NULL, NULL},
        {"RANK", NULL, NULL, "TORCHELASTIC_RUN_ID"},
    };
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        struct launcher_place place = {launcher_number(launchers[i].rank),
                                       launcher_number(launchers[i].size),
                                       launcher_text(launchers[i].job), NULL};
        bool is_slurm = !launchers[i].job;
        if (place.rank < 0 || (launchers[i].needs && !getenv(launchers[i].needs)) ||
            (is_slurm && launcher_is_batch_script()))
            continue;
        if (place.world_size <= place.rank)
            place.world_size = -1;
        /* "none" is torchrun's default. */
        if (!place.job || strcmp(place.job, "none") == 0) {
            place.job = launcher_text("SLURM_JOB_ID");
            place.step = place.job && is_slurm ? launcher_text("SLURM_STEP_ID") : NULL;
        }
        return place;
    }
    return (struct launcher_place){-1, -1, NULL, NULL};
}

#endif
