/* Internal to the files that turn one record into memory spans. */
#ifndef REPORT_MERGE_MEMORY_RECORD_H
#define REPORT_MERGE_MEMORY_RECORD_H

#include "report/merge/memory/memory.h"
#include "report/merge/memory/span_index.h"

struct memory_merge {
    struct profile *profile;
    const struct record *record;
    const struct profile_process *process;
    struct span_index held;
    bool has_no_end; /* the process died at a time that nobody saw */
};

/* Adds it as the process's, up to `end_ns`. NULL if that leaves nothing. Texts are not copied. */
struct profile_memory_span *memory_add_span(struct memory_merge *merge,
                                            struct profile_memory_span span, int64_t end_ns);

/* The whole entries of one of the logs, of struct record_level_entry, by device and time. */
struct list memory_levels(const struct record *record, unsigned type);

void memory_merge_held(struct memory_merge *merge);
void memory_merge_reservations(struct memory_merge *merge, struct memory_log *log);

#endif
