#include "process/identity.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "base/launchers.h"
#include "base/secrets.h"
#include "base/starter.h"
#include "base/stat_line.h"
#include "core/clock.h"
#include "core/line.h"
#include "core/private.h"
#include "core/procfs.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sources.h"
#include "core/sys.h"
#include "process/ancestors.h"
#include "record/process.h"

/* Too large for the stack of a hook. */
struct scratch {
    struct utsname system;
    char in[RECORD_COMMAND_MAX_BYTES];
    char out[RECORD_COMMAND_MAX_BYTES];
    struct path_probe probe;
};

static uint64_t start_ns;
static bool is_forked;
/* The first argument, in the place where a program would write a title over it. */
static const char *first_argument;
static size_t first_argument_length;
static struct record_process *self;

uint64_t identity_start_ns(void)
{
    return start_ns;
}

long identity_rank(void)
{
    return self && self->rank >= 0 ? self->rank : launcher_place(NULL, 0).rank;
}

static void copy_text(char *field, size_t size, const char *text)
{
    struct line line = line_start(field, size);
    if (text)
        line_add_bytes(&line, text, strcspn(text, "\r\n"));
}

static uint64_t read_start_jiffies(struct scratch *scratch)
{
    /* The first thread's file says the same as /proc/self/stat, which qemu-user makes up. */
    struct line path = line_start(scratch->out, sizeof scratch->out);
    line_add(&path, "/proc/self/task/");
    line_add_number(&path, (uint64_t)sys_getpid());
    line_add(&path, "/stat");
    struct stat_line stat = {0};
    if (sys_read_file(path.text, scratch->in, sizeof scratch->in) > 0)
        stat_line_parse(scratch->in, &stat);
    return stat.start_jiffies;
}

static void note_rank(struct record_process *process)
{
    struct launcher_place place = launcher_place(process->launcher_job, LAUNCHER_JOB_BYTES);
    process->world_size = place.world_size;
    process->rank = place.rank;
}

static bool keeps_full_command(void)
{
    return setting(OPTION_COMMAND)->number == COMMAND_FULL;
}

static void record_process(struct scratch *scratch)
{
    struct record_process *process = recorder_alloc(sizeof *process);
    if (!process)
        return;
    process->start_ns = start_ns ? start_ns : recorder_header()->clock.origin_ns;
    process->start_jiffies = read_start_jiffies(scratch);
    process->pid_namespace = proc_pid_namespace();
    process->parent_pid = (int32_t)sys_call(SYS_getppid, 0, 0, 0, 0);
    process->uid = (uint32_t)sys_call(SYS_getuid, 0, 0, 0, 0);
    process->flags = is_forked ? RECORD_PROCESS_FORKED : 0;
    process->flags |= keeps_full_command() ? RECORD_PROCESS_FULL_COMMANDS : 0;
    note_rank(process);

    if (sys_call(SYS_uname, (long)&scratch->system, 0, 0, 0) == 0)
        copy_text(process->host, sizeof process->host, scratch->system.nodename);
    proc_boot_id(process->boot_id, sizeof process->boot_id);
    copy_text(process->run_id, sizeof process->run_id, setting(OPTION_RUN_ID)->text);
    recorder_publish(process, RECORD_PROCESS, 0);
    self = process;
}

static void record_strings(unsigned type, const char *text, size_t length)
{
    struct record_strings *strings = recorder_alloc(sizeof *strings + length);
    if (!strings)
        return;
    strings->length = (uint32_t)length;
    memcpy(strings->text, text, length);
    recorder_publish(strings, type, 0);
}

static void record_command(struct scratch *scratch)
{
    long length = sys_read_file("/proc/self/cmdline", scratch->in, sizeof scratch->in);
    if (length <= 0) {
        copy_text(scratch->in, sizeof scratch->in, program_invocation_name);
        length = (long)strlen(scratch->in) + 1;
    }
    /* A program that sets its title pads it with NULs. */
    while (length > 1 && !scratch->in[length - 1] && !scratch->in[length - 2])
        length--;
    if (keeps_full_command()) {
        record_strings(RECORD_COMMAND, scratch->in,
                       (size_t)length + (scratch->in[length - 1] != 0));
        return;
    }
    /* A title may also be followed by scraps of the arguments that it has replaced. */
    if (first_argument && strlen(first_argument) != first_argument_length)
        length = (long)strlen(scratch->in) + 1;
    /* The program may have changed folder since it was given its arguments. */
    scratch->probe.other_folder = getenv("PWD");
    record_strings(RECORD_COMMAND, scratch->out,
                   secrets_hide(scratch->in, (size_t)length, &scratch->probe, scratch->out,
                                sizeof scratch->out));
}

static void record_starter(struct scratch *scratch)
{
    size_t length = starter_find(sys_getpid(), sys_read_file, scratch->in, sizeof scratch->in);
    if (length)
        record_strings(RECORD_STARTER, scratch->out,
                       secrets_hide(scratch->in, length, NULL, scratch->out, STARTER_BYTES));
}

/* Values are spelled one way, so that "ON" and "1" compare equal. */
static void record_options(struct scratch *scratch)
{
    static const enum option_id shaping[] = {OPTION_DEVICE_TIME, OPTION_WINDOW, OPTION_TRACE,
                                             OPTION_SAMPLE_HZ,   OPTION_LOCKS,  OPTION_LEDGER};
    size_t length = 0;
    for (size_t i = 0; i < sizeof shaping / sizeof *shaping; i++) {
        const struct option_spec *spec = &option_specs[shaping[i]];
        const struct option_value *value = setting(shaping[i]);
        length = (size_t)(stpcpy(scratch->out + length, spec->variable) - scratch->out) + 1;
        struct line line = line_start(scratch->out + length, OPTION_MAX_BYTES);
        if (spec->max_number)
            line_add_number(&line, value->number);
        else if (value->number < OPTION_MAX_WORDS && *spec->words[value->number])
            line_add(&line, spec->words[value->number]);
        line_add(&line, value->text ? value->text : "");
        length += line.length + 1;
    }
    record_strings(RECORD_OPTIONS, scratch->out, length);
}

static void identity_record_opened(void)
{
    struct scratch *scratch = private_map(sizeof *scratch);
    if (!scratch)
        return;
    record_process(scratch);
    record_command(scratch);
    record_options(scratch);
    record_starter(scratch);
    ancestors_record(scratch->in, sizeof scratch->in);
    private_unmap(scratch, sizeof *scratch);
}

static void identity_start(void)
{
    start_ns = clock_now_ns();
    first_argument = program_invocation_name;
    first_argument_length = first_argument ? strlen(first_argument) : 0;
}

static void identity_after_fork(void)
{
    self = NULL;
    is_forked = true;
    start_ns = clock_now_ns();
}

const struct source identity_source = {
    .start = identity_start,
    .record_opened = identity_record_opened,
    .after_fork = identity_after_fork,
};
