#include <criterion/criterion.h>

#include "record/launchers.h"

static struct launcher_place place_in(const char *variables)
{
    static char text[512];
    char *rest;
    clearenv();
    stpcpy(text, variables);
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        putenv(word);
    return launcher_place();
}

Test(launchers, the_innermost_gives_the_rank)
{
    static const struct {
        const char *variables;
        int rank, world_size;
    } cases[] = {
        {"SLURM_PROCID=1 SLURM_NTASKS=2 RANK=11 LOCAL_RANK=3 WORLD_SIZE=16", 11, 16},
        {"SLURM_PROCID=1 SLURM_NTASKS=2 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8", 5, 8},
        {"RANK=0 WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8", 5, 8},
        {"SLURM_PROCID=1 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=2", 1, 2},
        {"PMI_RANK=3 PMI_SIZE=4", 3, 4},
        {"SLURM_PROCID=0 SLURM_NTASKS=8 ENVIRONMENT=BATCH", -1, -1},
        {"SLURM_PROCID=0 SLURM_NTASKS=8 ENVIRONMENT=BATCH SLURM_STEP_ID=0", 0, 8},
        {"RANK=3\r WORLD_SIZE=4\r", 3, 4},
        {"RANK=5 WORLD_SIZE=2", 5, -1},
        {"RANK=-1 WORLD_SIZE=2", -1, -1},
        {"RANK=off", -1, -1},
        {"RANK=99999999999999999999", -1, -1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct launcher_place place = place_in(cases[i].variables);
        cr_expect(place.rank == cases[i].rank && place.world_size == cases[i].world_size,
                  "%s gave %d of %d", cases[i].variables, place.rank, place.world_size);
    }
}

Test(launchers, an_unnamed_torchrun_takes_the_name_of_its_allocation)
{
    cr_expect_null(place_in("RANK=0 LOCAL_RANK=0 TORCHELASTIC_RUN_ID=none").job);
    struct launcher_place place =
        place_in("RANK=0 LOCAL_RANK=0 TORCHELASTIC_RUN_ID=none SLURM_JOB_ID=7 SLURM_STEP_ID=1");
    cr_expect_str_eq(place.job, "7");
    cr_expect_null(place.step);
}
