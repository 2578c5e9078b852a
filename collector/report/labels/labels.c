#include "report/labels/labels.h"

#include <signal.h>
#include <string.h>

#include "base/arguments.h"
#include "base/path.h"
#include "base/secrets.h"
#include "record/options.h"
#include "report/labels/display.h"
#include "report/labels/symbol.h"
#include "report/labels/units.h"

enum { COMMAND_COLUMNS = 400 };

const char *path_label(struct pool *pool, const struct list *path)
{
    struct text label = {.pool = pool};
    for (size_t i = 0; i < path->count; i++) {
        text_add(&label, i ? "/" : "");
        text_add(&label, path->items[i]);
    }
    return text_string(&label);
}

const char *function_label(struct pool *pool, const char *name)
{
    return symbol_cut(pool, display_safe(pool, name), 48);
}

struct name_sums lock_names(struct pool *pool, const struct profile *profile)
{
    struct name_sums names = {.pool = pool};
    for (size_t i = 0; i < profile->sharing.locks.count; i++) {
        const struct profile_lock *lock = profile->sharing.locks.items[i];
        if (lock->lock)
            name_sums_add(&names, lock->lock, 1);
    }
    return names;
}

/* "0", "1.lock" and "lock" say nothing without their folder. */
static const char *with_folder_if_bare(const char *lock, const char *path)
{
    const char *word = lock + strspn(lock, "0123456789.");
    if (*word && strcmp(word, "lock") != 0)
        return lock;
    const char *start = path_base_name(path);
    start -= start > path;
    while (start > path && start[-1] != '/')
        start--;
    return start;
}

const char *lock_label(const struct name_sums *names, const char *lock, const char *path)
{
    const struct name_sum *entry = lock ? name_sums_find(names, lock) : NULL;
    if (!entry || !path)
        return lock;
    return entry->sum > 1 ? path : with_folder_if_bare(lock, path);
}

/* An argument may be a whole script, whose line breaks and indents would crowd out its words. */
static void add_words(struct text *command, const char *argument)
{
    static const char blanks[] = " \t\n";
    while (*(argument += strspn(argument, blanks))) {
        size_t length = strcspn(argument, blanks);
        text_add_char(command, ' ');
        text_add_bytes(command, argument, length);
        argument += length;
    }
}

const char *process_command(struct pool *pool, const struct profile_process *process)
{
    if (!process || process->command.count == 0)
        return NULL;
    struct text command = {.pool = pool};
    text_add(&command, path_base_name(process->command.items[0]));
    for (size_t i = 1; i < process->command.count; i++) {
        add_words(&command, process->command.items[i]);
    }
    return display_cut(pool, display_safe(pool, text_string(&command)), COMMAND_COLUMNS, CUT_END);
}

const char *process_program(const struct profile_process *process)
{
    if (!process || process->command.count == 0)
        return NULL;
    const char *program = path_base_name(process->command.items[0]);
    for (size_t i = 1; i < process->command.count && program_is_interpreter(program); i++) {
        const char *argument = process->command.items[i];
        if (strcmp(argument, SECRET_MASK) == 0)
            break;
        if (argument[0] != '-')
            return path_base_name(argument);
        /* After any other option may come its value, or code. */
        if (strlen(argument) != 2 || !strchr("BOumex", argument[1]))
            break;
    }
    return program;
}

const char *process_label(struct pool *pool, const struct profile_process *process, bool with_host)
{
    if (!process)
        return "unknown";
    const char *program = process_program(process);
    if (process->summed > 0)
        return format_strings(pool, "%s × %s", format_count(pool, process->summed),
                              program ? program : "worker");
    if (process->rank != PROFILE_NULL)
        return format_strings(pool, "rank %s", format_number(pool, process->rank));
    const char *label =
        format_strings(pool, "%s %s", program ? program : "pid", format_number(pool, process->pid));
    return with_host && process->host ? format_strings(pool, "%s on %s", label, process->host)
                                      : label;
}

const char *process_user(struct pool *pool, const struct profile_process *process)
{
    if (process && process->user)
        return process->user;
    if (process && process->uid != PROFILE_NULL)
        return format_strings(pool, "uid %s", format_number(pool, process->uid));
    return "unknown";
}

static const char *signal_name(struct pool *pool, int64_t number)
{
    static const char *const names[] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",
        [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGKILL] = "SIGKILL",
        [SIGSEGV] = "SIGSEGV", [SIGPIPE] = "SIGPIPE", [SIGALRM] = "SIGALRM", [SIGTERM] = "SIGTERM",
    };
    if (number == PROFILE_NULL)
        return "killed";
    if (number > 0 && (size_t)number < sizeof names / sizeof *names && names[number])
        return names[number];
    return format_strings(pool, "signal %s", format_number(pool, number));
}

const char *process_ending(struct pool *pool, const struct profile_process *process)
{
    if (process_ended_by(process, END_SIGNAL))
        return signal_name(pool, process->signal);
    if (process_ended_by(process, END_EXIT) && process->exit_code != PROFILE_NULL)
        return format_strings(pool, "exit %s", format_number(pool, process->exit_code));
    return process->end ? process->end : END_UNKNOWN;
}

const struct profile_process *job_main_process(const struct profile *profile)
{
    const struct profile_process *chosen = NULL;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        /* A launcher or flock(1) comes first, but the job is known by what used the GPU. */
        if (process->profiled && process->launches > 0)
            return process;
        if (process->profiled && !chosen)
            chosen = process;
    }
    return chosen;
}

size_t job_host_count(struct pool *pool, const struct profile *profile)
{
    struct name_sums hosts = {.pool = pool};
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (process->host)
            name_sums_add(&hosts, process->host, 1);
    }
    return hosts.entries.count;
}

bool profile_is_simulated(const struct profile *profile)
{
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        for (const char *at = device->name; at && *at; at++)
            if (option_starts_with(at, "simulated"))
                return true;
    }
    return false;
}

int64_t history_peak_bytes(const struct profile_memory_history *history)
{
    int64_t peak = 0;
    for (size_t i = 0; i < history->points.count; i++) {
        const struct profile_memory_point *point = history->points.items[i];
        peak = point->peak_bytes > peak ? point->peak_bytes : peak;
    }
    return peak;
}

const char *advice_stake(struct pool *pool, const struct profile_advice *advice)
{
    if (advice->at_stake_bytes != PROFILE_NULL)
        return format_strings(pool, "%s at stake", format_bytes(pool, advice->at_stake_bytes));
    if (advice->at_stake_ns != PROFILE_NULL)
        return format_strings(pool, "about %s at stake", format_ns(pool, advice->at_stake_ns));
    return NULL;
}
