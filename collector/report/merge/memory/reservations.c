/*
 * When a process had a reservation in a ledger. The ledger's contents are never seen, so this goes
 * by what the process did from one writing of it to the next.
 */
#include "base/numbers.h"
#include "report/merge/memory/record.h"

static int by_path_and_start(const void *left, const void *right)
{
    const struct profile_lock_span *a = left, *b = right;
    int order = compare_texts(a->path, b->path);
    return order ? order : compare_numbers(a->start_ns, b->start_ns);
}

static void reserve(struct memory_merge *merge, const struct profile_lock_span *write,
                    int64_t end_ns, const char *device_uuid, int64_t bytes)
{
    struct profile_memory_span span = {
        MEMORY_RESERVED,
        .device_uuid = device_uuid,
        .start_ns = write->start_ns,
        .bytes = bytes,
        .has_no_end = merge->has_no_end && end_ns >= merge->process->last_ns,
        .path = write->path,
    };
    memory_add_span(merge, span, end_ns);
}

/* If its memory rose, it had reserved that much. Returns whether it did. */
static bool reserve_what_it_took(struct memory_merge *merge, const struct profile_lock_span *write,
                                 int64_t end_ns)
{
    struct pool *pool = merge->record->pool;
    struct list spans = span_index_find(pool, &merge->held, write->start_ns, end_ns, pool);
    struct list peaks = {0};
    for (size_t i = 0; i < spans.count; i++) {
        struct profile_memory_span *span = spans.items[i];
        size_t at = 0;
        while (at < peaks.count &&
               ((const struct profile_memory_span *)peaks.items[at])->device_uuid !=
                   span->device_uuid)
            at++;
        if (at == peaks.count)
            list_append(pool, &peaks, span);
        else if (span->bytes > ((const struct profile_memory_span *)peaks.items[at])->bytes)
            peaks.items[at] = span;
    }
    bool has_risen = false;
    for (size_t i = 0; i < peaks.count; i++) {
        const struct profile_memory_span *peak = peaks.items[i];
        if (peak->start_ns <= write->start_ns || !memory_span_is(peak, MEMORY_HELD))
            continue;
        reserve(merge, write, end_ns, peak->device_uuid, peak->bytes);
        has_risen = true;
    }
    return has_risen;
}

/*
 * For a process that never allocates. Writings come in pairs, a reservation and its release; but an
 * odd number before a clean end is a reservation, its updates and its release.
 */
static bool is_reserved_by_count(size_t index, size_t count, bool is_cut_short)
{
    if (count % 2 == 1 && count > 1 && !is_cut_short)
        return index + 1 < count;
    return index % 2 == 0;
}

/* `writes` have no wait between them. A wait came before them if `was_awaited`. */
static void merge_run(struct memory_merge *merge, void *const *writes, size_t count,
                      const struct profile_lock_span *next_wait, bool was_awaited, bool can_count)
{
    const struct profile_process *process = merge->process;
    bool is_cut_short = !next_wait && process_is_unfinished(process);
    for (size_t i = 0; i < count; i++) {
        const struct profile_lock_span *write = writes[i];
        const struct profile_lock_span *next = i + 1 < count ? writes[i + 1] : next_wait;
        int64_t end_ns = next ? next->start_ns : higher(process->last_ns, write->start_ns);
        if (reserve_what_it_took(merge, write, end_ns))
            continue;
        /* One that has allocated before, and is now still loading. */
        bool is_loading = i == 0 && was_awaited;
        bool is_counted = can_count && merge->held.spans.count == 0 &&
                          is_reserved_by_count(i, count, is_cut_short) && (i + 1 < count || !next);
        if (is_loading || is_counted)
            reserve(merge, write, end_ns, process->device_uuid, PROFILE_NULL);
    }
}

static bool is_write_like(const struct profile_lock_span *span,
                          const struct profile_lock_span *first)
{
    return lock_span_is_hold(span) && compare_texts(span->path, first->path) == 0;
}

void memory_merge_reservations(struct memory_merge *merge, struct memory_log *log)
{
    struct pool *pool = merge->record->pool;
    struct list spans = log->writes;
    for (size_t i = 0; spans.count && i < log->waits.count; i++)
        list_append(pool, &spans, log->waits.items[i]);
    list_sort(pool, &spans, by_path_and_start);
    for (size_t first = 0, end; first < spans.count; first = end) {
        const struct profile_lock_span *write = spans.items[first];
        for (end = first + 1; lock_span_is_hold(write) && end < spans.count &&
                              is_write_like(spans.items[end], write);)
            end++;
        if (!lock_span_is_hold(write))
            continue;
        const struct profile_lock_span *before = first ? spans.items[first - 1] : NULL;
        const struct profile_lock_span *after = end < spans.count ? spans.items[end] : NULL;
        bool was_awaited = before && compare_texts(before->path, write->path) == 0;
        merge_run(merge, spans.items + first, end - first,
                  after && compare_texts(after->path, write->path) == 0 ? after : NULL, was_awaited,
                  was_awaited || !log->has_lost_writes);
    }
}
