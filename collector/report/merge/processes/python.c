#include "report/merge/processes/python.h"

#include "base/hash.h"
#include "base/python/authors.h"
#include "record/python_outside.h"

struct python_threads python_threads_of(const struct record *record)
{
    struct python_threads python = {.reader = python_reader_of(record)};
    struct list entries =
        record_entries(record, RECORD_PYTHON_THREAD, sizeof(struct record_python_thread));
    for (size_t i = 0; i < entries.count; i++) {
        struct record_python_thread *entry = entries.items[i];
        index_add(record->pool, &python.by_index, hash_number(0, entry->thread), entry);
    }
    return python;
}

/* A thread looks its line up before each sync and each wait for a lock, and else only at times. */
void add_thread_line(struct pool *pool, struct profile_thread *thread,
                     const struct python_threads *python, const struct record_thread *recorded)
{
    const struct record_python_thread *entry =
        index_find(&python->by_index, hash_number(0, recorded->index), NULL, NULL);
    const struct profile_python_line *line =
        entry ? python_line_by_id(&python->reader, entry->line) : NULL;
    if (!line)
        return;
    uint32_t activity = record_doing_activity(recorded->doing);
    bool is_current = (activity == ACTIVITY_SYNC || activity == ACTIVITY_LOCK_WAIT) &&
                      entry->line_gpu_calls == recorded->gpu_calls;
    *(is_current ? &thread->python : &thread->python_before) =
        shape_copy(pool, &python_line_shape, line);
}

static enum python_author author_of_frame(const struct profile_python_frame *frame)
{
    return python_author_of(frame->at.file);
}

/* By the rule of python_own_frames. */
static void mark_own(const struct list *frames)
{
    enum python_author best = AUTHOR_GENERATED, caller = AUTHOR_RUNTIME;
    for (size_t i = 0; i < frames->count; i++)
        if (author_of_frame(frames->items[i]) > best)
            best = author_of_frame(frames->items[i]);
    for (size_t i = frames->count; i-- > 0;) {
        struct profile_python_frame *frame = frames->items[i];
        enum python_author author = author_of_frame(frame);
        frame->own = author == best || (author == AUTHOR_GENERATED && caller == AUTHOR_USER);
        caller = author == AUTHOR_GENERATED ? caller : author;
    }
}

static struct profile_python_stack *read_stack(struct pool *pool,
                                               const struct python_reader *reader,
                                               const struct record_python_outside *outside,
                                               struct record_python_stack recorded)
{
    struct profile_python_stack *stack = shape_new(pool, &python_stack_shape);
    size_t end = (size_t)recorded.first_frame + recorded.frame_count;
    for (size_t i = recorded.first_frame; i < end && i < OUTSIDE_FRAMES; i++) {
        const struct profile_python_line *line =
            python_line_by_id(reader, OUTSIDE_FIRST_LINE + (uint32_t)outside->frames[i]);
        if (!line)
            break;
        struct profile_python_frame frame = {.at = *line};
        list_append(pool, &stack->frames, shape_copy(pool, &python_frame_shape, &frame));
    }
    mark_own(&stack->frames);
    stack->tid = recorded.tid;
    if (recorded.first_line) {
        stack->first_line = recorded.first_line;
        stack->last_line = recorded.last_line;
    }
    stack->cut = recorded.is_cut || stack->frames.count < recorded.frame_count;
    return stack;
}

/* A thread of the framework's, such as the one that pins batches, says little. */
static int own_code_first(const void *left, const void *right)
{
    return !python_own_line(left) - !python_own_line(right);
}

/* Of threads outside CUDA, which left it last says less than which has the user's code. */
static void lead_with_thread(const struct list *threads, int64_t tid)
{
    const struct profile_thread *first = threads->count ? threads->items[0] : NULL;
    for (size_t i = 1; i < threads->count && !thread_is_in_call(first); i++) {
        struct profile_thread *thread = threads->items[i];
        if (thread->tid == tid) {
            memmove(threads->items + 1, threads->items, i * sizeof *threads->items);
            threads->items[0] = thread;
        }
    }
}

void add_python_stacks(struct pool *pool, struct profile_process *process,
                       const struct record *record)
{
    const struct record_python_outside *outside =
        record_first(record, RECORD_PYTHON_OUTSIDE, sizeof *outside);
    if (!outside || !outside->was_hung)
        return;
    /* Acquire, and before the lines are read: the command may be adding a stack. */
    uint32_t count = __atomic_load_n(&outside->stack_count, __ATOMIC_ACQUIRE);
    struct python_reader reader = python_reader_of(record);
    struct list *stacks = &process->python_stacks;
    for (uint32_t i = 0; i < count && i < OUTSIDE_STACKS; i++)
        list_append(pool, stacks, read_stack(pool, &reader, outside, outside->stacks[i]));
    if (count == 0)
        list_append(pool, stacks,
                    read_stack(pool, &reader, outside,
                               (struct record_python_stack){.tid = record->header->pid}));
    list_sort(pool, stacks, own_code_first);
    const struct profile_python_stack *telling = stacks->items[0];
    lead_with_thread(&process->threads, telling->tid);
}
