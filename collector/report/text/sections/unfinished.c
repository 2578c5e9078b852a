/* Where unfinished processes stood, and what they had queued. */
#include "base/hash.h"
#include "base/numbers.h"
#include "report/labels/collectives.h"
#include "report/labels/python.h"
#include "report/text/sections/processes.h"
#include "report/text/sections/sections.h"

/* An earlier line would only distract from a stack. */
static const char *thread_state(struct pool *pool, const struct profile_process *process,
                                const struct profile_thread *thread)
{
    if (thread->python)
        return format_strings(pool, "%s at %s", thread->doing,
                              python_line_label(pool, thread->python));
    if (!thread->python_before || process_python_stack(process))
        return thread->doing;
    return format_strings(pool, "%s, some time after %s", thread->doing,
                          python_line_label(pool, thread->python_before));
}

/* Beside a stack, a brief report has no use for further threads that are outside CUDA. */
static size_t telling_threads(const struct document *document,
                              const struct profile_process *process)
{
    size_t count = process->threads.count;
    while (document->detail == DETAIL_BRIEF && process_python_stack(process) && count > 1 &&
           !thread_is_in_call(process->threads.items[count - 1]))
        count--;
    return count;
}

static void add_threads(const struct document *document, struct table *table,
                        const struct profile_process *process, size_t count)
{
    if (process->summed > 0) {
        table_text(table, document_process(document, process->id));
        table_text(table, process_ending(document->pool, process));
        table_end_row(table, TONE_PLAIN);
    }
    size_t shown = rows_shown(document, count, 3);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_thread *thread = process->threads.items[i];
        table_text(table,
                   i ? ""
                     : with_helper(document, process, document_process(document, process->id)));
        table_text(table, i ? "" : process_ending(document->pool, process));
        table_text(table,
                   process->threads.count > 1 ? format_number(table->pool, thread->tid) : "");
        table_text(table, thread_state(table->pool, process, thread))->tone =
            thread->call ? TONE_STRONG : TONE_PLAIN;
        table_ns(table, thread->for_ns);
        table_text(table, thread->region ? thread->region : "");
    }
    if (shown < count) {
        table_skip(table, 3);
        table_start_rest(table, count - shown, "threads");
        table_end_row(table, TONE_FAINT);
    }
}

static int collectives_first(const void *left, const void *right)
{
    const struct profile_queued *a = left, *b = right;
    return kernel_is_collective(b->name) - kernel_is_collective(a->name);
}

static void add_queued(const struct document *document, struct table *table,
                       const struct profile_process *process, const char *who)
{
    struct list kernels = sorted_copy(document->pool, &process->queued, collectives_first);
    size_t shown = rows_shown(document, kernels.count, 3);
    int64_t other_launches = 0;
    for (size_t i = 0; i < kernels.count; i++) {
        const struct profile_queued *queued = kernels.items[i];
        if (i >= shown) {
            other_launches = profile_sum(other_launches, queued->launches);
            continue;
        }
        table_text(table, i ? "" : who);
        table_text(table, queued->label)->longer =
            display_safe(table->pool, queued->demangled ? queued->demangled : queued->name);
        table_count(table, queued->launches);
    }
    if (shown < process->queued.count) {
        table_text(table, "");
        table_start_rest(table, process->queued.count - shown, "kernels");
        table_count(table, other_launches);
    }
}

/* Processes that have the same launches queued. */
struct alike {
    const struct profile_process *first;
    int64_t count;
};

/* The same in any order. */
static uint64_t hash_queued(const struct list *queued)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < queued->count; i++) {
        const struct profile_queued *kernel = queued->items[i];
        sum += hash_text((uint64_t)kernel->launches, kernel->name);
    }
    return sum;
}

static int rarest_first(const void *left, const void *right)
{
    const struct alike *a = left, *b = right;
    return compare_numbers(a->count, b->count);
}

/* Where room is short, processes that are alike share rows, and the rare ones lead. */
static void add_queues(const struct document *document, struct table *table,
                       const struct list *processes)
{
    struct pool *pool = document->pool;
    bool is_cut = rows_shown(document, processes->count, BRIEF_PROCESSES) < processes->count;
    for (size_t i = 0; i < processes->count && document->detail == DETAIL_BRIEF; i++)
        is_cut |= process_python_stack(processes->items[i]) != NULL;
    struct list kinds = {0};
    struct index by_hash = {0};
    for (size_t i = 0; i < processes->count; i++) {
        const struct profile_process *process = processes->items[i];
        if (process->queued.count == 0)
            continue;
        uint64_t hash = hash_queued(&process->queued);
        struct alike *kind = is_cut ? index_find(&by_hash, hash, NULL, NULL) : NULL;
        if (!kind) {
            kind = pool_alloc(pool, sizeof *kind);
            *kind = (struct alike){process, 0};
            list_append(pool, &kinds, kind);
            if (is_cut)
                index_add(pool, &by_hash, hash, kind);
        }
        kind->count++;
    }
    list_sort(pool, &kinds, rarest_first);
    size_t shown = rows_shown(document, kinds.count, BRIEF_PROCESSES), others = 0;
    for (size_t i = 0; i < kinds.count; i++) {
        const struct alike *kind = kinds.items[i];
        const char *who = document_process(document, kind->first->id);
        if (kind->count > 1)
            who = format_strings(pool, "%s and %s alike", who, format_count(pool, kind->count - 1));
        if (i < shown)
            add_queued(document, table, kind->first, who);
        else
            others += (size_t)kind->count;
    }
    if (others) {
        table_start_rest(table, others, "");
        table_end_row(table, TONE_FAINT);
    }
}

void describe_unfinished_processes(struct document *document)
{
    static const struct column thread_columns[] = {
        {"process", .cut = CUT_MIDDLE},
        {"end", .left = true},
        {"thread", .optional = 1, .if_used = true},
        {"last seen", .wraps = true},
        {.title = "for"},
        {"region", .cut = CUT_START, .if_used = true},
        {0},
    };
    static const struct column queued_columns[] = {
        {"process", .cut = CUT_MIDDLE}, {"kernel", .cut = CUT_MIDDLE}, {.title = "launches"}, {0}};
    struct section *threads = section_add(document, "unfinished", "Unfinished",
                                          "still running, stuck or killed", thread_columns);
    struct section *queued =
        section_add(document, "queued", "Queued", "at most, since the last confirmed completion",
                    queued_columns);
    threads->keeps_order = queued->keeps_order = true;
    threads->weight = queued->weight = WEIGHT_BACKGROUND;

    struct list all = telling_processes(document, BRIEF_PROCESSES), unfinished = {0};
    for (size_t i = 0; i < all.count; i++) {
        struct profile_process *process = all.items[i];
        if (!process_is_unfinished(process))
            continue;
        list_append(document->pool, &unfinished, process);
        if (process->dismissed)
            continue;
        threads->weight = WEIGHT_VITAL;
        if (!process_python_stack(process) ||
            (process->threads.count > 0 && thread_is_in_call(process->threads.items[0])))
            queued->weight = WEIGHT_VITAL;
    }
    size_t shown = rows_shown(document, unfinished.count, BRIEF_PROCESSES);
    size_t idle = 0;
    for (size_t i = 0; i < shown; i++) {
        const struct profile_process *process = unfinished.items[i];
        size_t count = telling_threads(document, process);
        add_threads(document, threads->table, process, count);
        idle += process->threads.count - count;
    }
    if (idle > 0) {
        table_skip(threads->table, 3);
        table_start_rest(threads->table, idle, "outside CUDA");
        table_end_row(threads->table, TONE_FAINT);
    }
    add_queues(document, queued->table, &unfinished);
    if (shown < unfinished.count) {
        table_start_rest(threads->table, processes_from(&unfinished, shown), "");
        table_end_row(threads->table, TONE_FAINT);
    }
}
