#include "command/survey/member.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/arguments.h"
#include "base/numbers.h"
#include "command/load/gather.h"
#include "command/os/clock.h"
#include "command/os/guard.h"
#include "command/os/printf.h"
#include "command/records/commands.h"
#include "command/survey/joint.h"
#include "command/survey/listing.h"
#include "command/survey/outsiders.h"
#include "command/survey/plausible.h"
#include "record/history.h"
#include "record/python.h"
#include "record/regions.h"
#include "record/trace.h"
#include "report/labels/helpers.h"
#include "report/merge/merge.h"
#include "report/merge/parts.h"

#define MAX_RECORD_BYTES (UINT64_C(256) << 20)
#define FILE_ALLOWANCE_NS INT64_C(1000000)
/* After its end a process may still count for a moment, and an exec that fails opens it again. */
#define SETTLING_NS UINT64_C(1000000000)
#define ABANDONED_NS (7 * INT64_C(86400000000000))

enum {
    ALLOWANCE_NS_PER_BYTE = 30,
    LEAST_MEMORY_BYTES = 64 << 20,
    MEMORY_PER_BYTE = 8,
    /* A record's blocks are reserved, but a copy may have holes, and a disk may compress. */
    MAX_HOLE_BYTES = 2 << 20,
    MAX_COMPRESSION = 64,
};

struct reading {
    struct survey_state *state;
    struct survey_file *file;
    struct record_file start;
    size_t length;
    enum record_liveness liveness;
    bool is_stopped;
    struct record record;
    struct survey_member member;
};

const char *member_load(struct survey_state *state, struct survey_file *file,
                        struct record_file *start, size_t *length)
{
    struct survey_place now = file->place;
    pool_rewind(&state->scratch);
    int fd = place_open(&state->places, &now);
    if (fd < 0)
        return errno == ENOENT
                   ? ""
                   : pool_printf(&state->scratch, "cannot be read (%s)", strerror(errno));
    state->read_ns = monotonic_ns();
    /* The limit also holds for a file that grows meanwhile. */
    uint64_t stored_bytes = now.stored_bytes < now.size_bytes ? now.stored_bytes : now.size_bytes;
    uint64_t most_bytes = stored_bytes < MAX_RECORD_BYTES / MAX_COMPRESSION / 2
                              ? MAX_HOLE_BYTES + stored_bytes * MAX_COMPRESSION
                              : MAX_RECORD_BYTES;
    const char *fault =
        now.size_bytes > most_bytes && most_bytes < MAX_RECORD_BYTES
            ? "is mostly holes"
            : record_file_load(fd, most_bytes, &state->buffer, &state->scratch, length);
    close(fd);
    if (fault)
        return fault;
    if (now.uid != file->place.uid || !record_file_identify(start, state->buffer.bytes, *length) ||
        process_key(start) != file->process_key ||
        (start->header.flags ^ file->flags) & RECORD_REMARK)
        return "changed while it was read";
    file->place = now;
    file->owner->allowance_ns += FILE_ALLOWANCE_NS + (int64_t)stored_bytes * ALLOWANCE_NS_PER_BYTE;
    return NULL;
}

/* No backtrace is left, so nothing names a file to be opened for its symbols. */
static void leave_out_entries(struct record *record, unsigned parts)
{
    static const struct {
        unsigned type;
        unsigned part; /* 0 for none */
    } uses[] = {
        {RECORD_KNOTS, SURVEY_HISTORIES},
        {RECORD_CUDA_CARRY, 0},
        {RECORD_REGION, SURVEY_REGIONS},
        {RECORD_REGION_TALLY, SURVEY_REGIONS},
        {RECORD_COUNTER, SURVEY_REGIONS},
        {RECORD_NAME_SORT, SURVEY_REGIONS},
        {RECORD_CUDA_GAP, 0},
        {RECORD_STACK, 0},
        {RECORD_MEMORY_OWNER, 0},
        {RECORD_OUT_OF_MEMORY, 0},
        {RECORD_TEST_CALLS, 0},
        {RECORD_TRACE_RING, 0},
        {RECORD_PYTHON_LINE, 0},
        {RECORD_PYTHON_SITE, 0},
        {RECORD_PYTHON_PAUSES, 0},
        {RECORD_PYTHON_OUTSIDE, 0},
    };
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        struct list *entries = index_find(&record->by_type, uses[i].type, NULL, NULL);
        if (entries && !(parts & uses[i].part))
            entries->count = 0;
    }
}

/* One tally takes the launches of all kernels, so that the totals stay exact at little cost. */
static void lump_kernels(struct record *record)
{
    struct list *tallies = index_find(&record->by_type, RECORD_CUDA_TALLY, NULL, NULL);
    struct list all = record_entries(record, RECORD_CUDA_TALLY, sizeof(struct record_cuda_tally));
    struct record_cuda_tally *lump = NULL;
    if (!tallies)
        return;
    tallies->count = 0;
    for (size_t i = 0; i < all.count; i++) {
        struct record_cuda_tally *tally = all.items[i];
        if (tally->kind == TALLY_KERNEL && lump) {
            lump->launches += tally->launches;
            lump->captured_launches += tally->captured_launches;
            lump->total_ns += tally->total_ns;
        } else {
            lump = tally->kind == TALLY_KERNEL ? tally : lump;
            tallies->items[tallies->count++] = tally;
        }
    }
}

const char *member_parse(struct survey_state *state, struct pool *pool, size_t length,
                         unsigned parts, enum record_liveness liveness, struct record *record)
{
    const char *fault = record_from_bytes(record, pool, state->buffer.bytes, length);
    fault = fault ? fault : implausible_entries(record);
    if (fault)
        return fault;
    leave_out_entries(record, parts);
    record->liveness = liveness;
    if (liveness != PROCESS_RUNNING)
        return NULL;
    record->seen_ns = state->read_ns;
    /* The time of day has been set back since it began. The const is cast away: this is a copy. */
    int64_t ahead_ns = record_epoch_ns(record, record->seen_ns) - epoch_now_ns();
    if (ahead_ns > CLOCK_SLACK_NS)
        ((struct record_header *)record->header)->clock.origin_epoch_ns -= (uint64_t)ahead_ns;
    return NULL;
}

static void forget_kernels(struct profile *profile)
{
    struct profile_totals *totals = &profile->cuda.totals;
    totals->device_ns = totals->device_error_ns = totals->graph_device_ns = PROFILE_NULL;
    totals->unattributed_ns = totals->transfer_ns = totals->transfer_error_ns = PROFILE_NULL;
    profile->cuda.kernels = profile->cuda.graphs = (struct list){0};
    profile_process(profile, 0)->queued = (struct list){0};
}

/* Percentiles for hundreds of kernels would cost more than all the rest. */
static void derive_but_for_kernels(struct profile *profile)
{
    struct list kernels = profile->cuda.kernels;
    profile->cuda.kernels = (struct list){0};
    profile_derive(profile);
    profile->cuda.kernels = kernels;
}

/* A helper's own command comes first, since it may show what it runs. */
static const char *program_of(const struct record *record, const struct profile *profile)
{
    struct profile_process process = *profile_process(profile, 0);
    const char *own = command_job_name(record->pool, &process, !profile->job.full_commands);
    const struct record_strings *starter = record_first(record, RECORD_STARTER, sizeof *starter);
    if (!starter || starter->length > starter->entry.size_bytes - sizeof *starter ||
        (process_is_helper(&process) && !program_is_wrapper(own) && !program_is_interpreter(own)))
        return own;
    process.command = split_strings(record->pool, starter->text, starter->length);
    const char *its = command_job_name(record->pool, &process, true);
    return program_is_interpreter(its) ? own : its;
}

static const char *merge_member(void *context)
{
    struct reading *reading = context;
    struct survey_state *state = reading->state;
    struct survey_member *member = &reading->member;
    struct pool *pool = &state->scratch;
    unsigned parts = state->request->parts;
    const char *fault =
        member_parse(state, pool, reading->length, parts, reading->liveness, &reading->record);
    if (fault)
        return fault;
    reading->record.is_stopped = reading->is_stopped;
    reading->record.skips_host_times = true;
    reading->record.lumps_kernels = parts & SURVEY_OWN_NAMES && member->uid != geteuid();
    member->queued_ns = parts & SURVEY_HISTORIES ? record_queued_most_ns(&reading->record) : 0;
    if (!(parts & SURVEY_KERNELS))
        lump_kernels(&reading->record);
    struct profile *profile = member->profile = profile_new(pool);
    struct profile_process *process =
        profile_process(profile, merge_record(profile, &reading->record));
    fault = implausible_profile(profile, epoch_now_ns());
    if (fault)
        return fault;
    /* Not every file system notes when a mapping is written to. */
    member->is_abandoned &=
        epoch_now_ns() - (process->start_epoch_ns + process->wall_ns) > ABANDONED_NS;
    member->record->can_go = member->has_ended || member->is_abandoned;
    process->uid = member->uid;
    process->user = member->user;
    member->program = program_of(&reading->record, profile);
    if (!(parts & SURVEY_KERNELS))
        forget_kernels(profile);
    joint_note_times(member->record, profile);
    finish_sharing(profile);
    if (parts & SURVEY_HISTORIES) {
        finish_history(profile);
        member->histories = profile->timeline.history;
        clamp_histories(&member->histories, process, epoch_now_ns());
    }
    profile->timeline.history = (struct list){0};
    derive_but_for_kernels(profile);
    return NULL;
}

/* Whether the process ran on this machine before it was last started. */
static bool is_of_an_earlier_boot(const struct reading *reading)
{
    const struct record_process *identity = &reading->start.identity;
    struct utsname system;
    if (!*identity->boot_id || proc_fault() || proc_is_local(identity))
        return false;
    /* A container has a host name of its own. Another host's stub is never renewed. */
    return (uname(&system) == 0 && strcmp(system.nodename, identity->host) == 0) ||
           (!is_stub(&reading->start) && reading->file->place.changed_epoch_ns <
                                             epoch_now_ns() - (int64_t)clock_ns(CLOCK_BOOTTIME));
}

static bool has_settled(const struct record_file *start)
{
    return start->header.end != RECORD_END_NONE &&
           (!proc_is_local(&start->identity) ||
            monotonic_ns() - start->header.end_ns >= SETTLING_NS);
}

/* Returns the process's pid here, or 0. */
static pid_t find_writer(struct reading *reading)
{
    const struct record_file *start = &reading->start;
    const struct survey_place *place = &reading->file->place;
    pid_t pid = 0;
    reading->liveness = has_settled(start) || is_of_an_earlier_boot(reading)
                            ? PROCESS_GONE
                            : proc_locate_writer(&reading->state->scan, &start->identity,
                                                 start->header.pid, place->uid, &pid);
    if (reading->liveness == PROCESS_UNKNOWN && start->identity.flags & RECORD_PROCESS_GONE)
        reading->liveness = PROCESS_GONE;
    return pid;
}

static void add_remark(struct reading *reading)
{
    struct pool *pool = reading->state->callers_pool;
    const struct survey_member *member = &reading->member;
    const struct record_header *header = &reading->start.header;
    struct survey_remark *remark = pool_alloc(pool, sizeof *remark);
    *remark =
        (struct survey_remark){member->key, member->uid, member->user,
                               lower(profile_number(header->clock.origin_epoch_ns), epoch_now_ns()),
                               (header->flags & RECORD_REMARK_OF_WORK) != 0};
    list_append(pool, &reading->state->survey->remarks, remark);
}

/*
 * A process that is found gone may have written more between the reading and the search, so the
 * file is read again unless it had ended already. Returns NULL or the fault.
 */
static const char *load_and_locate(struct reading *reading, pid_t *pid)
{
    struct survey_state *state = reading->state;
    const char *fault = member_load(state, reading->file, &reading->start, &reading->length);
    if (fault)
        return fault;
    *pid = find_writer(reading);
    reading->is_stopped = proc_is_stopped(*pid);
    if (reading->liveness == PROCESS_GONE && !has_settled(&reading->start))
        fault = member_load(state, reading->file, &reading->start, &reading->length);
    return fault;
}

static const char *visit_file(struct survey_state *state, struct survey_record *record,
                              struct survey_file *file)
{
    const struct survey_owner *owner = file->owner;
    struct reading reading = {state, .file = file};
    struct survey_member *member = &reading.member;
    *member =
        (struct survey_member){&reading.start,    &reading.record,     record,
                               .uid = owner->uid, .user = owner->user, .joint_id = PROFILE_NULL};
    pid_t pid = 0;
    const char *fault = load_and_locate(&reading, &pid);
    if (fault)
        return fault;
    record->pid = pid;
    bool is_a_remark = is_remark(&reading.start);
    record->run_id = pool_text(&state->pool, reading.start.identity.run_id);
    member->key = survey_key_of(&reading.start, owner->uid);
    member->process_key =
        survey_process_key(reading.start.header.pid, reading.start.identity.start_jiffies,
                           reading.start.identity.boot_id);
    member->has_ended = is_a_remark || reading.liveness == PROCESS_GONE;
    member->is_abandoned =
        reading.liveness == PROCESS_UNKNOWN && place_age_ns(&file->place) > ABANDONED_NS;
    record->can_go = member->has_ended || member->is_abandoned;
    member->is_running =
        reading.liveness == PROCESS_RUNNING && reading.start.header.end == RECORD_END_NONE;
    if (record->can_go && (is_a_remark || is_stub(&reading.start)))
        list_append(&state->pool, &state->survey->leftovers, record);
    if (is_a_remark) {
        add_remark(&reading);
        return NULL;
    }
    state->scratch.most_bytes = LEAST_MEMORY_BYTES + reading.length * MEMORY_PER_BYTE;
    fault = guarded(&state->scratch, &file->owner->allowance_ns, merge_member, &reading);
    state->scratch.most_bytes = 0;
    /* A stub's record will count once it has come. */
    if (!fault || is_stub(&reading.start))
        outsiders_explain(state, &reading.start, owner->uid, pid);
    if (fault)
        return fault;
    reading.start.path = place_path(&state->scratch, &file->place);
    number_gpus(member->profile);
    if (state->request->parts & SURVEY_JOINT)
        member->joint_id = joint_add_row(state, member);
    state->request->visit(member, state->request->context);
    return NULL;
}

void visit_record(struct survey_state *state, struct survey_record *record)
{
    for (; record->files.count > 0; record->files.items++, record->files.count--) {
        struct survey_file *file = record->files.items[0];
        const char *fault = visit_file(state, record, file);
        if (fault && *fault)
            survey_skip(state, &file->place, fault);
        if (!fault || (*fault && file->flags & RECORD_STUB))
            return;
    }
}
