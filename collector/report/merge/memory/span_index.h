/* Finds the memory spans that overlap a stretch of time, in logarithmic time for each. */
#ifndef REPORT_MERGE_MEMORY_SPAN_INDEX_H
#define REPORT_MERGE_MEMORY_SPAN_INDEX_H

#include "base/numbers.h"
#include "report/profile/memory_spans.h"

/* No GPU has more, and no sum of such numbers overflows. */
#define MEMORY_MAX_BYTES (INT64_C(1) << 42)
#define MEMORY_MAX_NS (INT64_C(1) << 60)

/* All zeroes is an empty index. */
struct span_index {
    struct list spans;      /* of struct profile_memory_span */
    int64_t *latest_end_ns; /* NULL until the next search; clear it after changing a span's times */
};

void span_index_add(struct pool *pool, struct span_index *index, struct profile_memory_span *span);

/* Those that start before `end_ns` and end after `start_ns`, by their start, in `scratch`. */
struct list span_index_find(struct pool *pool, struct span_index *index, int64_t start_ns,
                            int64_t end_ns, struct pool *scratch);

int memory_spans_by_start(const void *left, const void *right);

static inline bool times_are_sane(int64_t start_ns, int64_t duration_ns)
{
    return start_ns >= 0 && start_ns < MEMORY_MAX_NS && duration_ns >= 0 &&
           duration_ns < MEMORY_MAX_NS;
}

static inline bool memory_span_is_sane(const struct profile_memory_span *span)
{
    return times_are_sane(span->start_ns, span->duration_ns) && span->bytes <= MEMORY_MAX_BYTES &&
           (span->bytes >= 0 || memory_span_is(span, MEMORY_RESERVED) ||
            memory_span_is(span, MEMORY_CENSUS));
}

/* Stands for readings of memory in use that are lost: anybody may have had any amount then. */
static inline struct profile_memory_span lost_readings(int64_t process, int64_t until_ns)
{
    return (struct profile_memory_span){MEMORY_CENSUS, process, .duration_ns = until_ns,
                                        .bytes = MEMORY_MAX_BYTES, .reason = REASON_MEMORY_BLURRED};
}

#endif
