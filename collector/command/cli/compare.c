/* gpuprof compare: runs two commands in turn, and judges the new one against the old. */
#include <errno.h>
#include <string.h>

#include "command/cli/judge.h"
#include "command/gate/sites/source.h"
#include "command/os/printf.h"
#include "command/os/save.h"
#include "command/series/series.h"

enum { DEFAULT_REPEAT = 10 };

static const char *const side_names[SIDES] = {"old", "new"};

static struct job_request request_for(struct pool *pool, char *command, const char *dir, int side)
{
    char **words = pool_array(pool, 4, sizeof *words);
    words[0] = "/bin/sh";
    words[1] = "-c";
    words[2] = command;
    return (struct job_request){
        .command = words,
        .dir = dir ? pool_printf(pool, "%s/%s", dir, side_names[side]) : NULL,
        .stdin_path = "/dev/null",
        .linger_ns = JOB_DEFAULT_LINGER_NS,
        .grace_ns = JOB_DEFAULT_GRACE_NS,
        .quiet = side == NEW, /* hints are given once */
    };
}

/* Returns 0, or the code to exit with after an interruption. */
static int run_both(struct judge *judge, const struct job_request jobs[SIDES],
                    const struct series_options *series)
{
    struct pool *pool = judge->verdict->pool;
    struct profile *profiles[SIDES];
    struct timespec start;
    clock_gettime(CLOCK_REALTIME, &start);
    int exit_code = series_interleave(pool, jobs, series, profiles);
    for (int side = OLD; side < SIDES; side++) {
        const char *name = pool_printf(pool, "the %s command's profile", side_names[side]);
        const char *stopped = profiles[side] ? profiles[side]->series.summary->stopped : NULL;
        if (stopped && strcmp(stopped, STOPPED_INTERRUPTED) == 0)
            return exit_code;
        if (profiles[side])
            fingerprint_call_sites(profiles[side], start);
        /* If one command failed, the other's series was merely cut short, so it is left out. */
        if (!profiles[side])
            verdict_add_error(judge->verdict, "/bin/sh could not be started");
        else if (exit_code == 0 || stopped)
            judge_add_profile(judge, side, profiles[side], name);
    }
    return 0;
}

int compare_main(struct pool *pool, int argc, char **argv)
{
    struct series_options series = {.repeat = DEFAULT_REPEAT};
    const char *dir = NULL;
    int64_t timeout_ns = 0;
    struct judge_flags flags = {0};
    const struct flag own[] = {
        {"repeat", "N", "measured runs of each command (10)", FLAG_COUNT, &series.repeat, .min = 1,
         .max = SERIES_MAX_RUNS},
        {"warmup", "N", "runs of each before those (0)", FLAG_COUNT, &series.warmup,
         .max = SERIES_MAX_RUNS},
        {"reset", "CMD", "a shell command to run before every run", FLAG_TEXT,
         .target = &series.reset},
        {"timeout", "T", "end a run that takes longer, such as 90s or 5m", FLAG_DURATION,
         .target = &timeout_ns},
        {"dir", "DIR", "keep each run's output and profile in DIR/old and DIR/new", FLAG_TEXT,
         .target = &dir},
        {0},
    };
    const struct usage usage = {
        .name = "compare",
        .operands = "'OLD COMMAND' 'NEW COMMAND'",
        .about = "Runs two shell commands in turn, so that drift cancels, and judges the new one\n"
                 "against the old. Their output is shown only if one fails.\n"
                 "Exits with 0 for pass, 1 for regression, 3 for inconclusive, 2 for bad input.\n",
        .flags = judge_flag_table(pool, own, &flags),
        .min_operands = SIDES,
        .max_operands = SIDES,
    };
    int first = cli_parse(pool, &usage, argc, argv);
    if (flags.output && !can_save_file(flags.output)) {
        say("cannot write %s: %s", flags.output, strerror(errno));
        return EXIT_BAD_INPUT;
    }
    struct judge judge = judge_begin(pool, &usage, &flags);
    judge.options.interleaved = true;
    struct job_request jobs[SIDES];
    for (int side = OLD; side < SIDES; side++) {
        jobs[side] = request_for(pool, argv[first + side], dir, side);
        jobs[side].timeout_ns = timeout_ns;
    }
    int interruption = judge.budget.errors.count == 0 ? run_both(&judge, jobs, &series) : 0;
    return interruption ? interruption : judge_finish(&judge);
}
