#include "command/live/python/target.h"

#include "base/hash.h"
#include "base/python/frames.h"

/* An entry that is too short comes as a copy, which neither lasts nor reaches the process. */
static void *if_mapped(const struct live_record *live, const void *entry)
{
    return (uintptr_t)entry - (uintptr_t)live->mapping.bytes < live->mapping.length ? (void *)entry
                                                                                    : NULL;
}

bool python_target_of(const struct live_record *live, struct python_target *target)
{
    const struct record *record = &live->record;
    if (!live->identity || !live->pid || live->is_gone || record->header->end != RECORD_END_NONE)
        return false;
    *target = (struct python_target){
        .pid = live->pid,
        .header = if_mapped(live, record->header),
        .python = if_mapped(live, record_first(record, RECORD_PYTHON, sizeof *target->python)),
        .outside =
            if_mapped(live, record_first(record, RECORD_PYTHON_OUTSIDE, sizeof *target->outside)),
    };
    if (!target->header || !target->python || !target->outside || target->python->is_refuted)
        return false;
    target->layout = target->python->layout;
    return python_layout_is_sane(&target->layout);
}

struct list python_target_threads(const struct live_record *live)
{
    const struct record *record = &live->record;
    struct list records = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    struct list pythons =
        record_entries(record, RECORD_PYTHON_THREAD, sizeof(struct record_python_thread));
    struct index by_index = {0};
    for (size_t i = 0; i < records.count; i++) {
        struct record_thread *thread = if_mapped(live, records.items[i]);
        if (thread && thread->live)
            index_add(record->pool, &by_index, hash_number(0, thread->index), thread);
    }
    struct list threads = {0};
    for (size_t i = 0; i < pythons.count; i++) {
        struct target_thread *thread = pool_alloc(record->pool, sizeof *thread);
        thread->python = if_mapped(live, pythons.items[i]);
        if (thread->python)
            thread->record =
                index_find(&by_index, hash_number(0, thread->python->thread), NULL, NULL);
        if (thread->record)
            list_append(record->pool, &threads, thread);
    }
    return threads;
}

/*
 * The descriptor stays with the memory that it was opened on, through an exec or the pid's reuse.
 * The fallback of peek_read goes by the pid, and so is not used.
 */
bool python_target_open(const struct python_target *target, struct peek *peek)
{
    struct record_outside_mark mark = target->outside->mark, found;
    *peek = peek_open(target->pid);
    if (peek->fd >= 0 && peek_read(peek, mark.address, &found, sizeof found) &&
        found.address == mark.address && found.origin_ns == mark.origin_ns)
        return true;
    peek_close(peek);
    return false;
}

void python_target_abandon(struct live_record *live)
{
    live->mapping = (struct mapping){0};
}
