/* Bounds the memory spans: first by evening out small changes, then by blurring the oldest. */
#include <string.h>

#include "base/numbers.h"
#include "report/merge/memory/memory.h"
#include "report/merge/memory/span_index.h"

/* Of more spans than FEW_SPANS, those within 1/FINEST of their peak are always evened out. */
enum { FEW_SPANS = 64, FINEST = 64 };

static int by_track(const void *left, const void *right)
{
    const struct profile_memory_span *a = left, *b = right;
    int order = compare_numbers(a->process, b->process);
    order = order ? order : compare_texts(a->kind, b->kind);
    order = order ? order : compare_texts(a->device_uuid, b->device_uuid);
    return order ? order : compare_texts(a->path, b->path);
}

/* The spans of summed workers overlap. This gives their sum, as spans that follow one another. */
static struct list add_up(struct pool *pool, struct pool *scratch, const struct list *track)
{
    struct list edges = {0}, sums = {0};
    for (size_t i = 0; i < 2 * track->count; i++) {
        const struct profile_memory_span *span = track->items[i / 2];
        struct profile_memory_span *edge = pool_alloc(scratch, sizeof *edge);
        edge->start_ns = i % 2 ? memory_span_end_ns(span) : span->start_ns;
        edge->bytes = i % 2 ? -span->bytes : span->bytes;
        list_append(scratch, &edges, edge);
    }
    list_sort(scratch, &edges, memory_spans_by_start);
    int64_t bytes = 0;
    for (size_t i = 0; i + 1 < edges.count; i++) {
        const struct profile_memory_span *edge = edges.items[i], *next = edges.items[i + 1];
        bytes = profile_sum(bytes, edge->bytes);
        if (bytes <= 0 || next->start_ns == edge->start_ns)
            continue;
        struct profile_memory_span *sum =
            memcpy(pool_alloc(pool, sizeof *sum), track->items[0], sizeof *sum);
        sum->start_ns = edge->start_ns;
        sum->duration_ns = next->start_ns - edge->start_ns;
        sum->bytes = lower(bytes, MEMORY_MAX_BYTES);
        sum->has_no_end = false;
        list_append(scratch, &sums, sum);
    }
    return sums;
}

/* Extends `into` over a later span, at their mean over all of that time. */
static void absorb(struct profile_memory_span *into, const struct profile_memory_span *span)
{
    double area = (double)into->bytes * (double)into->duration_ns +
                  (double)span->bytes * (double)span->duration_ns;
    into->duration_ns = higher(into->duration_ns, memory_span_end_ns(span) - into->start_ns);
    if (into->duration_ns > 0)
        into->bytes = (int64_t)lesser_of(area / (double)into->duration_ns + 0.5, MEMORY_MAX_BYTES);
}

static void even_out(struct list *track, int64_t tolerance_bytes, int64_t gap_ns)
{
    size_t kept = 1;
    for (size_t i = 1; i < track->count; i++) {
        struct profile_memory_span *last = track->items[kept - 1], *span = track->items[i];
        if (span->start_ns - memory_span_end_ns(last) <= gap_ns && !span->has_no_end &&
            higher(span->bytes - last->bytes, last->bytes - span->bytes) <= tolerance_bytes)
            absorb(last, span);
        else
            track->items[kept++] = span;
    }
    track->count = kept;
}

static void thin_levels(struct list *track, size_t most)
{
    int64_t peak_bytes = 0;
    for (size_t i = 0; i < track->count; i++)
        peak_bytes = higher(peak_bytes, ((struct profile_memory_span *)track->items[i])->bytes);
    for (int64_t parts = FINEST; parts && track->count > (parts == FINEST ? FEW_SPANS : most);
         parts /= 2)
        even_out(track, peak_bytes / parts, 0);
    /* A gap that is no longer than a hand-over would be charged to its holder anyway. */
    for (int64_t parts = FINEST; parts && track->count > most; parts /= 2)
        even_out(track, peak_bytes, HANDOVER_NS / parts);
    if (track->count <= most)
        return;
    size_t old = track->count - most;
    struct profile_memory_span *blurred = track->items[0];
    for (size_t i = 1; i <= old; i++)
        absorb(blurred, track->items[i]);
    blurred->kind = MEMORY_BLURRED;
    track->items[old] = blurred;
    *track = (struct list){.items = track->items + old, .count = most};
}

/* Joins readings that follow one another with the same bytes. The oldest then leave a marker. */
static void thin_readings(struct list *track, size_t most)
{
    size_t kept = 1;
    for (size_t i = 1; i < track->count; i++) {
        struct profile_memory_span *last = track->items[kept - 1], *span = track->items[i];
        if (span->bytes == last->bytes)
            last->duration_ns =
                higher(last->duration_ns, memory_span_end_ns(span) - last->start_ns);
        else
            track->items[kept++] = span;
    }
    track->count = kept;
    if (kept <= most)
        return;
    struct profile_memory_span *marker = track->items[kept - most];
    const struct profile_memory_span *oldest = track->items[kept - most + 1];
    *marker = lost_readings(marker->process, oldest->start_ns);
}

static struct list thin_track(struct profile *profile, struct pool *scratch, struct list track,
                              size_t most, size_t most_summed)
{
    const struct profile_memory_span *first = track.items[0];
    const struct profile_process *row = profile_process(profile, first->process);
    bool is_summed = row && row->summed > 0;
    bool is_level = memory_span_is(first, MEMORY_HELD) || memory_span_is(first, MEMORY_LISTED) ||
                    memory_span_is(first, MEMORY_BLURRED);
    most = is_summed ? most_summed : most;
    if (is_level && is_summed)
        track = add_up(profile->pool, scratch, &track);
    if (track.count <= most && (most == SIZE_MAX || track.count <= FEW_SPANS))
        return track;
    if (is_level)
        thin_levels(&track, most);
    else if (memory_span_is_reading(first) && track.count > most)
        thin_readings(&track, most);
    size_t old = track.count > most ? track.count - most : 0;
    return (struct list){.items = track.items + old, .count = track.count - old};
}

void memory_thin(struct profile *profile, size_t most, size_t most_summed)
{
    struct pool *scratch = pool_child(profile->pool);
    struct list *kept = &profile->sharing.memory_spans, spans = {0};
    for (size_t i = 0; i < kept->count; i++)
        if (memory_span_is_sane(kept->items[i]))
            list_append(scratch, &spans, kept->items[i]);
    list_sort(scratch, &spans, memory_spans_by_start);
    list_sort(scratch, &spans, by_track);
    kept->count = 0;
    for (size_t first = 0, end = 0; first < spans.count; first = end) {
        while (end < spans.count && by_track(spans.items[first], spans.items[end]) == 0)
            end++;
        struct list track = {.items = spans.items + first, .count = end - first};
        track = thin_track(profile, scratch, track, most, most_summed);
        for (size_t i = 0; i < track.count; i++)
            list_append(profile->pool, kept, track.items[i]);
    }
    pool_free(scratch);
}
