/* gpuprof run: profiles a program's whole process tree, and prints one report. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/cli/cli.h"
#include "command/gate/sites/source.h"
#include "command/job/job.h"
#include "command/job/setup.h"
#include "command/os/files.h"
#include "command/os/folders.h"
#include "command/os/printf.h"
#include "command/os/save.h"
#include "command/series/series.h"
#include "record/options.h"
#include "report/json/json.h"

struct run {
    struct pool *pool;
    const char *json_path;
    bool quiet;
    bool is_full;
    bool has_shown_stuck_job;
    bool is_switched_on[OPTION_COUNT];
    const char *values[OPTION_COUNT];
};

static bool is_plain_switch(const struct option_spec *spec)
{
    return spec->is_switch && !*spec->words[2];
}

/* The `count` flags in `own`, followed by one for each GPUPROF_ option that has a flag. */
static const struct flag *all_flags(struct run *run, const struct flag *own, size_t count)
{
    static const char *const value_names[OPTION_COUNT] = {
        [OPTION_DIR] = "DIR",      [OPTION_DEVICE_TIME] = "MODE", [OPTION_LOCKS] = "GLOBS",
        [OPTION_LEDGER] = "GLOBS", [OPTION_WINDOW] = "WINDOW",    [OPTION_SAMPLE_HZ] = "N",
        [OPTION_RUN_ID] = "ID",    [OPTION_COMMAND] = "MODE"};
    struct flag *flags = pool_array(run->pool, count + OPTION_COUNT + 1, sizeof *flags);
    memcpy(flags, own, count * sizeof *flags);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (!*spec->flag)
            continue;
        struct flag *flag = &flags[count++];
        *flag = (struct flag){spec->flag, NULL, spec->help, FLAG_SWITCH,
                              .target = &run->is_switched_on[i]};
        if (is_plain_switch(spec))
            continue;
        flag->kind = FLAG_TEXT;
        flag->value = value_names[i] ? value_names[i] : "VALUE";
        flag->target = &run->values[i];
        if (*spec->words[0])
            flag->help = pool_printf(run->pool, "%s: %s", spec->help, spec->accepts);
    }
    return flags;
}

static void export_options(const struct run *run, const struct usage *usage)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        const char *text = run->is_switched_on[i] ? "1" : run->values[i];
        struct option_value value;
        if (text && !option_parse(spec, text, &value))
            cli_bad_usage(usage, "--%s takes %s, not '%.100s'", spec->flag, spec->accepts, text);
        if (text)
            setenv(spec->variable, text, true);
    }
}

static bool save_json(const struct run *run, const struct profile *profile)
{
    struct text json = {.pool = run->pool};
    json_write(&json, &profile_shape, profile);
    if (cli_save(run->json_path, &json))
        return true;
    /* Try a temporary folder rather than lose the profile: the job may have run for days. */
    const char *folder = temporary_folder(run->pool, false);
    const char *spare = folder ? pool_printf(run->pool, "%s/profile.json", folder) : NULL;
    if (spare && cli_save(spare, &json))
        say("the profile is saved as %s instead", spare);
    return false;
}

static void print_report(const struct run *run, const struct profile *profile)
{
    if (run->quiet)
        return;
    struct text text = {.pool = run->pool};
    struct text_style style = cli_report_style(STDERR_FILENO, run->is_full);
    if (!profile_is_idle(profile) || profile->series.runs.count > 1) {
        text_report(&text, profile, &style);
        write_all(STDERR_FILENO, text.bytes, text.length);
    }
    if (profile->series.summary && profile->series.summary->measured_runs == 0)
        return;
    const char *enable = getenv(option_specs[OPTION_ENABLE].variable);
    if (enable && option_switch(enable) == 0)
        say("nothing was recorded, since GPUPROF_ENABLE is off");
    else if (profile_is_idle(profile) && !profile_is_incomplete(profile))
        say("no process used a GPU or a GPU lock; if one should have, try 'gpuprof doctor "
            "PROGRAM'");
}

/* Ending a stuck job can take long or kill us too, so the profile is saved and printed first. */
static void on_stuck(const struct profile *profile, void *context)
{
    struct run *run = context;
    struct stat info;
    bool can_be_replaced = run->json_path && strcmp(run->json_path, "-") != 0 &&
                           (lstat(run->json_path, &info) != 0 || S_ISREG(info.st_mode));
    if (can_be_replaced)
        save_json(run, profile);
    print_report(run, profile);
    run->has_shown_stuck_job = true;
}

int run_main(struct pool *pool, int argc, char **argv)
{
    struct run run = {.pool = pool};
    struct series_options series = {0};
    struct job_request job = {.linger_ns = JOB_DEFAULT_LINGER_NS,
                              .grace_ns = JOB_DEFAULT_GRACE_NS,
                              .on_stuck = on_stuck,
                              .context = &run};
    const struct flag own[] = {
        {"json", "FILE", "also save the profile there", FLAG_TEXT, .target = &run.json_path},
        {"quiet", NULL, "print no report", FLAG_SWITCH, &run.quiet, .letter = 'q'},
        {"full", NULL, "show every table and row in the report", FLAG_SWITCH,
         .target = &run.is_full},
        {"timeout", "T", "report and end the job after this long (90s, 5m, 2h)", FLAG_DURATION,
         .target = &job.timeout_ns},
        {"stall", "T", "report and end the job once no process has done GPU work for this long",
         FLAG_DURATION, .target = &job.stall_ns},
        {"kill-after", "T", "when ending a job, send SIGKILL this long after SIGTERM (default 5s)",
         FLAG_DURATION, .target = &job.grace_ns},
        {"linger", "T", "wait this long for idle processes that outlive the program (default 2s)",
         FLAG_DURATION, .target = &job.linger_ns},
        {"repeat", "N", "run the program N times", FLAG_COUNT, &series.repeat, .min = 1,
         .max = SERIES_MAX_RUNS},
        {"warmup", "N", "run it N times first, unmeasured", FLAG_COUNT, &series.warmup,
         .max = SERIES_MAX_RUNS},
        {"reset", "CMD", "run this shell command before every run", FLAG_TEXT,
         .target = &series.reset},
        {"until-fail", NULL, "repeat until a run fails, and keep that run", FLAG_SWITCH,
         .target = &series.until_fail},
    };
    const struct usage usage = {
        "run",
        "-- PROGRAM [ARGS...]",
        "Profiles PROGRAM and every process that it starts, and prints one report on\n"
        "stderr. Exits as PROGRAM did, with 128+N after signal N, and with 124 after a\n"
        "time-out or a stall.\n",
        all_flags(&run, own, sizeof own / sizeof *own),
        .min_operands = 1,
        .max_operands = -1,
        .runs_a_program = true,
    };
    job.command = argv + cli_parse(pool, &usage, argc, argv);
    export_options(&run, &usage);
    const char *dir = getenv(option_specs[OPTION_DIR].variable);
    /* A series would put its output where everybody can read it. */
    if (dir && !run.values[OPTION_DIR] && folder_is_shared(dir))
        job.shared_dir = dir;
    else
        job.dir = dir && *dir ? dir : NULL;
    /* The profile may be meant to go into that folder. */
    if (job.dir)
        make_folders(job.dir);
    if (run.json_path && !can_save_file(run.json_path)) {
        say("cannot write %s: %s; the program was not started", run.json_path, strerror(errno));
        return EXIT_BAD_INPUT;
    }

    int exit_code;
    struct timespec start;
    clock_gettime(CLOCK_REALTIME, &start);
    struct profile *profile = series_run(pool, &job, &series, &exit_code);
    if (!profile)
        return exit_code;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (run.json_path)
        fingerprint_call_sites(profile, start);
    if (run.json_path && !save_json(&run, profile) && exit_code == 0)
        exit_code = EXIT_BAD_INPUT;
    if (!run.has_shown_stuck_job || profile->series.runs.count > 1)
        print_report(&run, profile);
    return exit_code;
}
