#include "command/series/series.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "command/job/setup.h"
#include "command/load/gather.h"
#include "command/load/inputs.h"
#include "command/machine/host.h"
#include "command/os/folders.h"
#include "command/os/printf.h"
#include "command/os/say.h"
#include "command/series/account.h"
#include "command/series/fifos.h"
#include "command/series/folder.h"
#include "command/series/interrupt.h"
#include "command/series/progress.h"
#include "command/series/replay.h"
#include "command/series/reset.h"
#include "report/labels/units.h"

enum { STDERR_TAIL_BYTES = 1024, EXIT_INPUT_REFUSED = 2 };

/* A wait for input spoils a run's times if it is over both this and 1% of the run. */
#define HARMLESS_WAIT_NS INT64_C(20000000)

struct series {
    const struct job_request *job;
    const struct series_options *options;
    const char *label; /* "old" or "new" where two take turns */
    struct series_account account;
    const char *dir; /* holds a folder for each run; or NULL */
    int64_t last_folder;
    bool dir_is_temporary;
    bool captures; /* the program's output goes to its run's folder */
    struct replay *replay;
    struct gpu_users *gpu_users;
    bool has_made_up_a_run; /* for one that waited for its input */
    int reset_output;       /* a file with what this run's reset printed; or -1 */
    int exit_code;
    bool never_started;
};

/* 0 where there is no set end. */
static int64_t planned_runs(const struct series_options *options)
{
    if (options->repeat == 0 && options->until_fail)
        return 0;
    return options->warmup + (options->repeat > 0 ? options->repeat : 1);
}

static struct series begin(struct pool *pool, const struct job_request *job,
                           const struct series_options *options, const char *label,
                           struct replay *replay, struct gpu_users *gpu_users)
{
    struct series series = {job, options, label, .replay = replay, .gpu_users = gpu_users};
    account_init(&series.account, pool);
    if (options->reset)
        series.account.summary->reset_command = reset_describe(pool, options->reset);
    /* A lone run keeps its terminal, and its records go straight into the folder. */
    if (options->repeat > 0 || planned_runs(options) != 1) {
        series.dir_is_temporary = !job->dir && (options->until_fail || label);
        series.dir = series.dir_is_temporary ? temporary_folder(pool, false) : job->dir;
        series.captures = job->dir || label;
    }
    return series;
}

static void stop(struct series *series, const char *why, int exit_code)
{
    series->account.summary->stopped = why;
    if (series->exit_code == 0)
        series->exit_code = exit_code;
}

/* Makes the folder, and gives it the reset's output. NULL if the run has none. */
static const char *folder_of_next_run(struct series *series, struct run_entry *entry)
{
    const char *folder = series->dir
                             ? folder_for_run(&entry->pool, series->dir, &series->last_folder)
                             : series->job->dir;
    /* The reset may have removed a lone run's folder. */
    if (folder && series->reset_output >= 0 && make_folders(folder))
        reset_save_output(&entry->pool, series->reset_output, folder);
    return folder;
}

static bool reset(struct series *series, struct run_entry *entry)
{
    if (!series->options->reset)
        return true;
    struct profile_reset receipt = reset_run(&entry->pool, series->options->reset,
                                             series->job->timeout_ns, &series->reset_output);
    receipt.run = entry->run->number;
    account_add_reset(&series->account, &receipt);
    if (interrupt_signal()) {
        stop(series, STOPPED_INTERRUPTED, 128 + interrupt_signal());
    } else if (receipt.exit_code != 0) {
        int64_t timeout_ns = series->job->timeout_ns;
        if (timeout_ns > 0 && receipt.wall_ns > timeout_ns && receipt.exit_code == JOB_EXIT_STOPPED)
            say("the reset before run %" PRId64 " ran past --timeout, so the series stops",
                receipt.run);
        else
            say("the reset before run %" PRId64 " exited with %" PRId64 ", so the series stops",
                receipt.run, receipt.exit_code);
        say_tail(read_tail(&entry->pool, series->reset_output, STDERR_TAIL_BYTES));
        if (series->job->dir)
            entry->run->dir = folder_of_next_run(series, entry);
        stop(series, STOPPED_RESET_FAILED, (int)receipt.exit_code);
    }
    return !series->account.summary->stopped;
}

static void refuse_input(struct series *series, const char *why)
{
    say("the series stops, since its runs would not get the same input: %s", why);
    stop(series, STOPPED_INPUT, EXIT_INPUT_REFUSED);
}

static bool prepare_input(struct series *series, struct run_entry *entry, int64_t total_runs)
{
    const char *fifo =
        entry->run->number == 1 && total_runs != 1
            ? fifo_read_once(&entry->pool, series->job->command, series->options->reset)
            : NULL;
    if (fifo)
        refuse_input(series, pool_printf(&entry->pool,
                                         "%s is a named pipe, which one run would empty; save it "
                                         "to a file, or write to it in --reset",
                                         fifo));
    else if (!replay_start_run(series->replay))
        refuse_input(series, series->replay->fault);
    return !series->account.summary->stopped;
}

static const char *run_in_words(const struct series *series, struct run_entry *entry)
{
    return pool_printf(
        &entry->pool, "run %" PRId64 "%s", entry->run->number,
        series->label ? pool_printf(&entry->pool, " of the %s command", series->label) : "");
}

/* The runs after it find that input ready, so this one would be the only slow one. */
static void set_aside_if_kept_waiting(struct series *series, struct run_entry *entry,
                                      int64_t waited_ns, struct progress *progress)
{
    struct profile_run *run = entry->run;
    if (!run->measured || run->exit_code != 0 || progress->total == 0 || series->replay->fault ||
        waited_ns <= HARMLESS_WAIT_NS || waited_ns <= run->wall_ns / 100)
        return;
    run->measured = false;
    progress->total++;
    if (series->has_made_up_a_run) {
        series->replay->fault = "each reads further in a slow pipe; save that input to a file";
        return;
    }
    say("%s waited up to %s for input from a pipe, so it counts as a warm-up, and one more is made",
        run_in_words(series, entry), format_ns(&entry->pool, waited_ns));
    series->has_made_up_a_run = true;
}

static struct job_request request_for(struct series *series, struct run_entry *entry)
{
    struct job_request request = *series->job;
    request.quiet |= entry->run->number > 1;
    if (series->replay->has_stdin)
        request.stdin_path = NULL;
    request.dir = folder_of_next_run(series, entry);
    if (series->captures && request.dir) {
        request.stdout_path = pool_printf(&entry->pool, "%s/stdout", request.dir);
        request.stderr_path = pool_printf(&entry->pool, "%s/stderr", request.dir);
    }
    return request;
}

static void say_failure(const struct series *series, struct run_entry *entry,
                        const char *stderr_path)
{
    const struct profile_run *run = entry->run;
    say("%s exited with %" PRId64 "%s%s", run_in_words(series, entry), run->exit_code,
        run->dir ? "; it is kept in " : "", run->dir ? run->dir : "");
    int fd = stderr_path ? open(stderr_path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        say_tail(read_tail(&entry->pool, fd, STDERR_TAIL_BYTES));
        close(fd);
    }
}

static void keep_or_remove(const struct series *series, struct run_entry *entry)
{
    struct profile_run *run = entry->run;
    if (!series->dir || !run->dir)
        return;
    bool keeps_good_runs = !series->dir_is_temporary && !series->options->until_fail;
    if (entry->profile && (run->exit_code != 0 || keeps_good_runs)) {
        folder_save_profile(run->dir, "profile.json", entry->profile);
    } else {
        remove_folder(run->dir);
        run->dir = NULL;
    }
}

static void note_own_processes(struct gpu_users *gpu_users, const struct profile *profile)
{
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (process->profiled && process->pid > 0 && process_is_local(process))
            gpu_users_add_own(gpu_users, process->pid);
    }
}

static void run_program(struct series *series, struct run_entry *entry, struct progress *progress)
{
    struct profile_run *run = entry->run;
    bool warms_up = run->number <= series->options->warmup;
    struct job_request request = request_for(series, entry);

    progress_show(progress, warms_up ? "warm-up" : series->label);
    struct job_result result = {0};
    run->before = host_state_before_run(&entry->pool, series->gpu_users);
    bool started = job_run(&entry->pool, &request, &result);
    int64_t waited_ns = replay_end_run(series->replay);
    if (started)
        note_own_processes(series->gpu_users, result.profile);
    run->after = host_state_after_run(&entry->pool, series->gpu_users);
    progress_advance(progress, result.wall_ns);

    if (result.interrupted_by)
        interrupt_note(result.interrupted_by);
    int interruption = interrupt_signal();
    run->dir = request.dir;
    if (started) {
        entry->profile = result.profile;
        run->exit_code = result.exit_code;
        run->wall_ns = result.wall_ns;
        run->usage = usage_from(&result.usage);
        run->measured = !warms_up;
        set_aside_if_kept_waiting(series, entry, waited_ns, progress);
        series->account.summary->warmup_runs += !run->measured;
    }
    keep_or_remove(series, entry);
    series->never_started = !started && run->number == 1;
    if (series->exit_code == 0)
        series->exit_code = result.exit_code;
    if (started && result.exit_code != 0 && progress->total != 1)
        say_failure(series, entry, request.stderr_path);

    bool stops_at_failure = !started || series->options->until_fail || series->label;
    if (interruption && progress->total != 1)
        stop(series, STOPPED_INTERRUPTED, 128 + interruption);
    else if (result.exit_code != 0 && stops_at_failure)
        stop(series, STOPPED_FAILED, result.exit_code);
}

/* Makes the next run. False once the series has to stop. */
static bool step(struct series *series, struct progress *progress)
{
    if (interrupt_signal()) {
        stop(series, STOPPED_INTERRUPTED, 128 + interrupt_signal());
        return false;
    }
    size_t keep = planned_runs(series->options) == 0 ? SERIES_OPEN_ENDED_RUNS : 0;
    struct run_entry *entry = account_open_run(&series->account, keep);
    series->reset_output = -1;
    if (reset(series, entry) && prepare_input(series, entry, progress->total))
        run_program(series, entry, progress);
    if (series->reset_output >= 0)
        close(series->reset_output);
    account_close_run(&series->account, entry);
    return !series->account.summary->stopped;
}

static struct profile *end(struct series *series)
{
    struct profile *profile = account_finish(&series->account);
    profile->job.full_commands |= series->options->reset && reset_is_kept_in_full();
    if (series->dir_is_temporary && series->dir)
        rmdir(series->dir); /* It stays if it holds a run that failed. */
    else if (series->dir && series->last_folder > 0 && !series->never_started)
        folder_save_profile(series->dir, SERIES_FILE, profile);
    return series->never_started ? NULL : profile;
}

struct profile *series_run(struct pool *pool, const struct job_request *job,
                           const struct series_options *options, int *exit_code)
{
    struct gpu_users gpu_users = {0};
    struct replay replay = {0};
    if (planned_runs(options) != 1)
        replay_open(&replay, pool);
    struct series series = begin(pool, job, options, NULL, &replay, &gpu_users);
    struct progress progress = {.total = planned_runs(options), .in_place = series.captures};
    interrupt_watch();
    while (step(&series, &progress) && progress.done != progress.total)
        continue;
    replay_close(&replay);
    pool_free(&gpu_users.pool);
    struct profile *profile = end(&series);
    interrupt_unwatch();
    *exit_code = series.exit_code;
    return profile;
}

static bool was_interrupted(const struct series *series)
{
    const char *stopped = series->account.summary->stopped;
    return stopped && strcmp(stopped, STOPPED_INTERRUPTED) == 0;
}

int series_interleave(struct pool *pool, const struct job_request jobs[2],
                      const struct series_options *options, struct profile *profiles[2])
{
    struct gpu_users gpu_users = {0};
    struct replay replay;
    replay_open(&replay, pool);
    struct series both[2] = {begin(pool, &jobs[0], options, "old", &replay, &gpu_users),
                             begin(pool, &jobs[1], options, "new", &replay, &gpu_users)};
    struct progress progress = {.total = 2 * planned_runs(options), .in_place = true};
    interrupt_watch();
    /* Old, new, new, old: neither side always runs first. */
    while (progress.done < progress.total) {
        int64_t turn = progress.done - both[0].has_made_up_a_run - both[1].has_made_up_a_run;
        if (!step(&both[(turn + 1) / 2 % 2], &progress))
            break;
    }
    replay_close(&replay);
    pool_free(&gpu_users.pool);
    if (was_interrupted(&both[0]) || was_interrupted(&both[1]))
        say("interrupted after %" PRId64 " of %" PRId64 " runs", progress.done, progress.total);
    profiles[0] = end(&both[0]);
    profiles[1] = end(&both[1]);
    interrupt_unwatch();
    return both[0].exit_code ? both[0].exit_code : both[1].exit_code;
}
