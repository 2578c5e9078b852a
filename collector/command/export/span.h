/* What the HTML and Perfetto timelines share: the job's time span, and its holds and waits. */
#ifndef COMMAND_EXPORT_SPAN_H
#define COMMAND_EXPORT_SPAN_H

#include "report/labels/name_sums.h"
#include "report/profile/profile.h"

struct job_span {
    int64_t start_epoch_ns;
    int64_t length_ns;
};

/* From the first start to the last end of its profiled processes and of all that they recorded. */
struct job_span job_span_of(const struct profile *profile);

/* An instant as nanoseconds from the span's start, kept within the span. */
int64_t job_span_offset(const struct job_span *span, int64_t epoch_ns);

/* The offset of the process's end; the span's length if that is unknown. */
int64_t job_span_process_end(const struct job_span *span, const struct profile_process *process);

/*
 * An entry for each lock, and for the room or free VRAM of each GPU, with its spans by their start.
 * The most awaited comes first.
 */
struct name_sums spans_by_awaited(struct pool *pool, const struct profile *profile);

#endif
