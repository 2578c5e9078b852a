/* Who had the GPU's memory while others waited for it or ran out: docs/memory-holders.md. */
#ifndef REPORT_MERGE_MEMORY_MEMORY_H
#define REPORT_MERGE_MEMORY_MEMORY_H

#include "report/merge/parts.h"

/* What a record's log says of memory. Both lists are of struct profile_lock_span. */
struct memory_log {
    struct list waits;
    struct list writes; /* the holds that rewrote a ledger */
    bool has_lost_writes;
};

/* Adds the record's memory spans and sightings. Its memory histories are the profile's last. */
void merge_memory(struct profile *profile, const struct record *record,
                  const struct profile_process *process, struct memory_log *log);

/* Divides the waits for memory, and names the holders at each VRAM reading. */
void finish_memory(struct profile *profile);

/*
 * Leaves about `most` memory spans of each kind for a process and GPU, and `most_summed` for a row
 * of summed workers.
 */
void memory_thin(struct profile *profile, size_t most, size_t most_summed);

/* Whether two rows of one host stand for one process, even if from different pid namespaces. */
bool processes_are_one(const struct profile_process *a, const struct profile_process *b);

/* The reading's time on its host's CLOCK_MONOTONIC; negative if unknown. */
int64_t reading_instant_ns(const struct profile *profile,
                           const struct profile_vram_reading *reading);

#endif
