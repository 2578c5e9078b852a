#include "command/cli/top/member.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "command/cli/top/kernels.h"
#include "command/load/gather.h"
#include "command/os/clock.h"
#include "record/history.h"
#include "record/thread.h"
#include "report/merge/parts.h"

enum { KEPT_S = 2 * TRAIL_SECONDS };

/* Only the parts that `top` shows. A profile of one record keeps every step of its history. */
static struct profile *merged(const struct record *record)
{
    struct profile *own = profile_new(record->pool);
    int64_t id = merge_process(own, record);
    merge_cuda(own, record, id);
    merge_activity(own, record, id);
    merge_trace(own, record, id);
    merge_history(own, record, id, merge_sharing(own, record, id));
    return own;
}

void member_add_uses(struct top_process *process, struct pool *pool, const struct profile *own,
                     int64_t id, double shift_s)
{
    int64_t shift_ns = (int64_t)(fmin(fmax(shift_s, -0x1p32), 0x1p32) * 1e9);
    for (size_t i = 0; i < own->timeline.history.count; i++) {
        const struct profile_history *history = own->timeline.history.items[i];
        if (history->process != id)
            continue;
        struct top_use *use = pool_alloc(pool, sizeof *use);
        use->uuid = pool_text(pool, history->device_uuid);
        list_append(pool, &process->uses, use);
        if (latest_work_s(&history->steps) > 0)
            process->work_s = fmax(process->work_s, latest_work_s(&history->steps) + shift_s);
        for (size_t at = 0; at < history->steps.count; at++) {
            struct profile_history_step step =
                *(struct profile_history_step *)history->steps.items[at];
            step.start_epoch_ns = profile_sum(step.start_epoch_ns, shift_ns);
            if (seconds_of(profile_sum(step.start_epoch_ns, step.duration_ns)) >
                process->read_s - KEPT_S)
                list_append(pool, &use->steps,
                            memcpy(pool_alloc(pool, sizeof step), &step, sizeof step));
        }
    }
}

static void add_calls(struct top_process *process, const struct record *record, double shift_s)
{
    struct list threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    for (size_t i = 0; i < threads.count; i++) {
        const struct record_thread *thread = threads.items[i];
        uint64_t since_ns = record_instant_ns(&record->header->clock, thread->since_ticks);
        process->calls += thread->gpu_calls;
        if (thread->gpu_calls)
            process->call_s =
                fmax(process->call_s, seconds_of(record_epoch_ns(record, since_ns)) + shift_s);
    }
}

/* Without a launcher's job, only the run id tells the ranks of one run from those of another. */
static void complete_row(struct profile_process *row, struct pool *pool,
                         const struct top_file *entry)
{
    if (!row->launcher_job && row->run_id)
        row->launcher_job =
            pool_text_bytes(pool, row->run_id, strcspn(row->run_id, RECORD_RUN_PART));
    /* A record may claim any user. Root's may be that of a process which has changed its own. */
    if (entry->owner != 0)
        row->uid = entry->owner;
    row->activity = NULL;
}

static struct top_process *process_of(const struct record *record, const struct top_file *entry,
                                      struct pool *pool, struct profile *joint)
{
    struct top_process *process = pool_alloc(pool, sizeof *process);
    struct profile *own = merged(record);
    struct profile_process *row = profile_process(own, 0);
    process->key = hash_number(process_hash(row), record->header->clock.origin_ns);
    process->read_s = seconds_of((int64_t)clock_ns(CLOCK_REALTIME));
    process->end_s = entry->kind == FILE_ENDED ? fmax(entry->end_s, 1) : 0;
    process->has_history =
        !is_stub(entry->file) &&
        (row->launches <= 0 || record_first(record, RECORD_CURVE, sizeof(struct record_curve)));
    double shift_s =
        record->seen_ns
            ? round(process->read_s - seconds_of(record_epoch_ns(record, record->seen_ns)))
            : 0;
    process->is_stub = is_stub(entry->file);
    member_add_uses(process, pool, own, 0, shift_s);
    add_calls(process, record, shift_s);
    if (!process->end_s)
        tallies_read(process, pool, record, shift_s);
    for (size_t i = 0; i < own->cuda.devices.count; i++)
        process->ran_out_of_memory |=
            ((struct profile_device *)own->cuda.devices.items[i])->out_of_memory_errors > 0;

    complete_row(row, record->pool, entry);
    if (!joint) {
        process->row = shape_copy(pool, &process_shape, row);
        struct gpu_names names = gpu_names(record->pool, own);
        process->last_gpus = pool_text(pool, gpus_of_process(record->pool, &names, 0));
        return process;
    }
    own->cuda = (struct profile_cuda){.devices = own->cuda.devices};
    own->timeline.history = own->timeline.traces = (struct list){0};
    profile_merge(joint, own);
    process->row = joint->job.processes.items[joint->job.processes.count - 1];
    return process;
}

struct top_process *member_read(struct member_reader *reader, const struct top_file *entry,
                                struct pool *pool, struct profile *joint, const char **fault)
{
    struct pool scratch = {0};
    struct live_record live = {.pid = entry->pid};
    struct top_process *process = NULL;
    *fault = pool_text(
        pool, record_file_read(entry->file->path, &reader->buffer, &scratch, &live.record));
    if (!*fault) {
        live.record.liveness = entry->liveness;
        live.record.seen_ns = entry->liveness == PROCESS_RUNNING ? monotonic_ns() : 0;
        if (entry->liveness == PROCESS_RUNNING)
            glance_at_holders(&live, &reader->memory);
        process = process_of(&live.record, entry, pool, joint);
    }
    pool_free(&scratch);
    return process;
}
