#include "command/survey/joint.h"

#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "command/load/gather.h"
#include "command/os/clock.h"
#include "command/os/guard.h"
#include "command/survey/member.h"
#include "command/survey/plausible.h"
#include "report/merge/cuda/cuda.h"

/* A process keeps its locks and memory while it exits, and a poller is judged by what follows. */
#define MARGIN_NS INT64_C(10000000000)
#define MATCHING_NS INT64_C(2000000000)
#define MAX_BATCH_BYTES ((size_t)1 << 30)

enum {
    BATCH_WAITERS = 256,
    MAX_LEFT_OUT = 3,
    MAX_ENDLESS = 128,
    MATCHING_NS_PER_BYTE = 30,
    ROW_WORDS = 12,
    ROW_WORD_BYTES = 256,
};

struct batch {
    struct survey_state *state;
    struct list waiters; /* of struct survey_record */
    struct index is_waiter;
    struct survey_period waiting;
    const struct survey_owner *left_out[MAX_LEFT_OUT];
    size_t left_out_count;
    int64_t first_endless_id;
    struct memory_watch memory;

    /* Of one try. */
    struct pool pool;
    struct profile *profile;
    struct list records; /* by the id in `profile` */
    struct survey_record *record;
    size_t length;
};

static void widen(struct survey_period *period, int64_t first_ns, int64_t last_ns)
{
    period->first_ns = lower(period->first_ns, first_ns);
    period->last_ns = higher(period->last_ns, last_ns);
}

void joint_note_times(struct survey_record *record, const struct profile *profile)
{
    const struct profile_process *process = profile_process(profile, 0);
    const struct profile_sharing *sharing = &profile->sharing;
    record->reach = (struct survey_period){process->start_ns, process->last_ns};
    record->waiting = (struct survey_period){INT64_MAX, 0};
    if (sharing->unfinished.count || sharing->lost_spans)
        record->waiting = record->reach;
    record->has_waited = sharing->waits.count || sharing->unfinished.count;
    for (size_t i = 0; i < sharing->timeline.count; i++) {
        const struct profile_lock_span *span = sharing->timeline.items[i];
        int64_t end_ns = profile_sum(span->start_ns, span->duration_ns);
        widen(&record->reach, span->start_ns, end_ns);
        record->has_no_end |= span->has_no_end;
        if (lock_span_is_hold(span))
            continue;
        widen(&record->waiting, span->start_ns, end_ns);
        record->has_waited = true;
    }
    for (size_t i = 0; i < sharing->memory_spans.count; i++)
        record->has_no_end |=
            ((const struct profile_memory_span *)sharing->memory_spans.items[i])->has_no_end;
    for (size_t i = 0; i < sharing->locks.count; i++) {
        const struct profile_lock *lock = sharing->locks.items[i];
        const struct list *keepers = &lock->keepers;
        /* Two may then have held it at once, with nobody waiting. */
        if (lock->renamed_over > 0 || lock->replaced > 0) {
            widen(&record->waiting, process->start_ns, process->last_ns);
            record->has_waited = true;
        }
        for (size_t at = 0; at < keepers->count; at++) {
            const struct profile_keeper *keeper = keepers->items[at];
            widen(&record->reach, keeper->first_ns, keeper->gone_ns);
            record->has_no_end |= keeper->has_no_end;
        }
    }
}

int64_t joint_add_row(struct survey_state *state, const struct survey_member *member)
{
    struct pool *pool = &state->pool;
    struct list *rows = &state->survey->joint->job.processes;
    struct profile_process brief = *profile_process(member->profile, 0);
    struct list command = brief.command;
    brief.command = brief.threads = brief.queued = brief.python_stacks = (struct list){0};
    brief.activity = NULL;
    brief.step = NULL;
    struct profile_process *row = member->record->row = shape_copy(pool, &process_shape, &brief);
    for (size_t i = 0; i < command.count && i < ROW_WORDS; i++)
        list_append(
            pool, &row->command,
            pool_text_bytes(pool, command.items[i], strnlen(command.items[i], ROW_WORD_BYTES)));
    row->id = (int64_t)rows->count;
    list_append(pool, rows, row);
    list_append(pool, &state->members, member->record);
    return row->id;
}

static const char *merge_one(void *context)
{
    struct batch *batch = context;
    struct profile *profile = batch->profile;
    struct profile_process *row = profile_new_process(profile);
    int64_t id = row->id;
    *row = *batch->record->row;
    row->id = id;
    list_append(&batch->pool, &batch->records, batch->record);

    struct pool *scratch = pool_child(&batch->pool);
    struct record record;
    const char *fault =
        member_parse(batch->state, scratch, batch->length, 0,
                     process_ended_by(row, END_RUNNING) ? PROCESS_RUNNING : PROCESS_GONE, &record);
    if (fault)
        return fault;
    row->last_ns = higher(row->last_ns, (int64_t)record.seen_ns);
    struct cuda_merge cuda = {profile, &record, .process = row,
                              .entry =
                                  record_first(&record, RECORD_CUDA_PROCESS, sizeof *cuda.entry)};
    size_t spans = profile->sharing.timeline.count;
    if (cuda.entry)
        merge_devices(&cuda);
    merge_trace(profile, &record, id);
    merge_sharing(profile, &record, id);
    pool_free(scratch);
    return implausible_spans(profile, spans, epoch_now_ns());
}

static const char *match(void *profile)
{
    finish_sharing(profile);
    return NULL;
}

static bool is_waiter(const struct batch *batch, const struct survey_record *record)
{
    return index_find(&batch->is_waiter, (uint64_t)record->row->id, NULL, NULL);
}

static bool takes_part(const struct batch *batch, const struct survey_record *record)
{
    const struct survey_file *file = record->files.items[0];
    for (size_t i = 0; i < batch->left_out_count; i++)
        if (file->owner == batch->left_out[i])
            return false;
    if (is_waiter(batch, record))
        return true;
    int64_t first_ns = profile_sum(record->reach.first_ns, -MARGIN_NS);
    int64_t last_ns = record->has_no_end && record->row->id >= batch->first_endless_id
                          ? INT64_MAX
                          : profile_sum(record->reach.last_ns, MARGIN_NS);
    if (first_ns > batch->waiting.last_ns || last_ns < batch->waiting.first_ns)
        return false;
    for (size_t i = 0; i < batch->waiters.count; i++) {
        const struct survey_record *waiter = batch->waiters.items[i];
        if (first_ns <= waiter->waiting.last_ns && last_ns >= waiter->waiting.first_ns &&
            process_compare_clocks(record->row, waiter->row) == 0)
            return true;
    }
    return false;
}

struct share {
    const struct survey_owner *owner;
    size_t bytes;
};

static struct share *share_of(struct pool *pool, struct index *shares,
                              const struct survey_owner *owner)
{
    struct share *share = index_find(shares, owner->uid, NULL, NULL);
    if (!share) {
        share = pool_alloc(pool, sizeof *share);
        share->owner = owner;
        index_add(pool, shares, owner->uid, share);
    }
    return share;
}

/*
 * It searches /proc by what the record says, so it is done for the reader's own records alone. Nor
 * is it done beside private records, whose processes it would take for ones that have none.
 */
static void glance(struct batch *batch, const struct survey_file *file)
{
    struct survey_state *state = batch->state;
    struct live_record live = {.pid = batch->record->pid};
    if (live.pid && file->owner->uid == geteuid() && !state->survey->private_count &&
        is_waiter(batch, batch->record) &&
        !member_parse(state, &state->scratch, batch->length, 0, PROCESS_RUNNING, &live.record))
        glance_at_holders(&live, &batch->memory);
}

/* Returns NULL, or the user without whose records to try again. */
static const struct survey_owner *try_batch(struct batch *batch, struct pool *pool)
{
    struct survey_state *state = batch->state;
    struct index shares = {0};
    struct share largest = {0};
    pool_free(&batch->pool);
    batch->profile = profile_new(&batch->pool);
    batch->records = (struct list){0};
    for (size_t i = 0; i < state->members.count; i++) {
        struct survey_record *record = batch->record = state->members.items[i];
        struct survey_file *file = record->files.items[0];
        /* It is loaded into a copy, since removal goes by the file that was visited. */
        struct survey_file copy = *file;
        if (!takes_part(batch, record) ||
            member_load(state, &copy, &(struct record_file){0}, &batch->length))
            continue;
        glance(batch, file);
        size_t before_bytes = batch->pool.total_bytes;
        const char *fault = guarded(&batch->pool, &file->owner->allowance_ns, merge_one, batch);
        struct share *share = share_of(pool, &shares, file->owner);
        share->bytes += batch->pool.total_bytes - before_bytes + sizeof *record->row;
        largest = share->bytes > largest.bytes ? *share : largest;
        if (fault)
            return batch->pool.total_bytes > MAX_BATCH_BYTES / 2 ? largest.owner : file->owner;
    }
    int64_t allowance_ns = MATCHING_NS + (int64_t)batch->pool.total_bytes * MATCHING_NS_PER_BYTE;
    return guarded(&batch->pool, &allowance_ns, match, batch->profile) ? largest.owner : NULL;
}

static void renumber(const struct shape *shape, void *item, void *context)
{
    const struct profile *profile = context;
    for (const struct field *field = shape->fields; field->key; field++) {
        int64_t *id = field_in(field, item);
        if (field->kind == FIELD_PROCESS && profile_process(profile, *id))
            *id = profile_process(profile, *id)->id;
    }
}

/* Whether this batch is the one that speaks for the process with that id in it. */
static bool speaks_for(const struct batch *batch, int64_t id)
{
    if (id < 0 || (size_t)id >= batch->records.count)
        return true;
    const struct survey_record *record = batch->records.items[id];
    return record->has_waited ? is_waiter(batch, record) : !record->is_joined;
}

/* Each item has its process at `offset`. */
static void adopt_items(struct batch *batch, struct list *into, const struct list *items,
                        const struct shape *shape, size_t offset)
{
    struct pool *pool = &batch->state->pool;
    for (size_t i = 0; i < items->count; i++) {
        if (!speaks_for(batch, *(const int64_t *)((const char *)items->items[i] + offset)))
            continue;
        void *copy = shape_copy(pool, shape, items->items[i]);
        shape_walk(shape, copy, renumber, batch->profile);
        list_append(pool, into, copy);
    }
}

static void adopt_named(struct batch *batch, struct list *into, const struct list *items,
                        const struct shape *shape)
{
    for (size_t i = 0; i < items->count; i++) {
        shape_walk(shape, items->items[i], renumber, batch->profile);
        shape_add(&batch->state->pool, into, shape, items->items[i]);
    }
}

/* The batch's rows first get the ids that they have in the joint profile. */
static void adopt(struct batch *batch)
{
    struct profile *joint = batch->state->survey->joint, *from = batch->profile;
    for (size_t i = 0; i < from->job.processes.count; i++) {
        struct profile_process *row = from->job.processes.items[i];
        if (i < batch->records.count) {
            row->id = ((const struct survey_record *)batch->records.items[i])->row->id;
            continue;
        }
        struct profile_process *stranger = shape_copy(joint->pool, &process_shape, row);
        stranger->id = row->id = (int64_t)joint->job.processes.count;
        list_append(joint->pool, &joint->job.processes, stranger);
    }
    adopt_items(batch, &joint->sharing.waits, &from->sharing.waits, &wait_shape,
                offsetof(struct profile_wait, waiter));
    adopt_items(batch, &joint->sharing.timeline, &from->sharing.timeline, &lock_span_shape,
                offsetof(struct profile_lock_span, process));
    adopt_items(batch, &joint->sharing.unfinished, &from->sharing.unfinished, &unfinished_op_shape,
                offsetof(struct profile_unfinished_op, process));
    adopt_items(batch, &joint->sharing.memory_spans, &from->sharing.memory_spans,
                &memory_span_shape, offsetof(struct profile_memory_span, process));
    adopt_named(batch, &joint->sharing.locks, &from->sharing.locks, &lock_shape);
    adopt_named(batch, &joint->cuda.devices, &from->cuda.devices, &device_shape);
    joint->sharing.lost_spans = profile_sum(joint->sharing.lost_spans, from->sharing.lost_spans);
    for (size_t i = 0; i < batch->records.count; i++)
        ((struct survey_record *)batch->records.items[i])->is_joined = true;
}

/* Of the processes that died unseen before the batch, only the latest may still be in its way. */
static int64_t first_endless_id(const struct batch *batch)
{
    int64_t id = ((const struct survey_record *)batch->waiters.items[0])->row->id;
    for (unsigned met = 0; id > 0 && met < MAX_ENDLESS;)
        met += ((const struct survey_record *)batch->state->members.items[--id])->has_no_end;
    return id;
}

static void match_batch(struct batch *batch, struct pool *pool)
{
    batch->first_endless_id = first_endless_id(batch);
    const struct survey_owner *costly;
    while ((costly = try_batch(batch, pool)) && batch->left_out_count < MAX_LEFT_OUT)
        batch->left_out[batch->left_out_count++] = costly;
    batch->state->survey->joint_is_partial |= batch->left_out_count > 0;
    if (!costly)
        adopt(batch);
    memory_watch_end(&batch->memory);
    pool_free(&batch->pool);
}

static int by_start(const void *left, const void *right)
{
    const struct profile_lock_span *a = left, *b = right;
    return compare_numbers(a->start_epoch_ns, b->start_epoch_ns);
}

void joint_match_waits(struct survey_state *state)
{
    for (size_t next = 0; next < state->members.count;) {
        struct pool pool = {0};
        struct batch batch = {state, .waiting = {INT64_MAX, 0}, .pool.most_bytes = MAX_BATCH_BYTES};
        for (; next < state->members.count && batch.waiters.count < BATCH_WAITERS; next++) {
            struct survey_record *record = state->members.items[next];
            if (!record->has_waited)
                continue;
            list_append(&pool, &batch.waiters, record);
            index_add(&pool, &batch.is_waiter, (uint64_t)record->row->id, record);
            widen(&batch.waiting, record->waiting.first_ns, record->waiting.last_ns);
        }
        if (batch.waiters.count)
            match_batch(&batch, &pool);
        pool_free(&pool);
    }
    list_sort(&state->pool, &state->survey->joint->sharing.timeline, by_start);
}
