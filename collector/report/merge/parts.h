/* The steps that merge.c runs: a merge step and a finish step for each part of the profile. */
#ifndef REPORT_MERGE_PARTS_H
#define REPORT_MERGE_PARTS_H

#include "record/process.h"
#include "report/merge/record.h"
#include "report/profile/profile.h"

/* Where the spans that one record has added begin, in the lists of the profile's `sharing`. */
struct added_spans {
    size_t memory;
    size_t timeline;
    size_t open_waits;     /* in the timeline: from here on, waits that the record had not logged */
    size_t unfinished;     /* ops */
    int64_t lost_waits_ns; /* of the waits that its log no longer has */
};

/* Called for each record, in this order. Each reads the record's entries for its own part. */
int64_t merge_process(struct profile *profile, const struct record *record);
void merge_cuda(struct profile *profile, const struct record *record, int64_t process);
void merge_activity(struct profile *profile, const struct record *record, int64_t process);
void merge_trace(struct profile *profile, const struct record *record, int64_t process);
struct added_spans merge_sharing(struct profile *profile, const struct record *record,
                                 int64_t process);
void merge_history(struct profile *profile, const struct record *record, int64_t process,
                   struct added_spans spans);
void merge_regions(struct profile *profile, const struct record *record, int64_t process);

/* Called in this order once all records are merged. */
void finish_cuda(struct profile *profile, bool may_allocate);
void finish_sharing(struct profile *profile);
void finish_history(struct profile *profile);
void finish_regions(struct profile *profile, bool may_allocate);
void finish_activity(struct profile *profile);
void finish_processes(struct profile *profile);

static inline void add_to(int64_t *sum, uint64_t counter)
{
    *sum = profile_sum(*sum, profile_number(counter));
}

/* Whether the record's process died at a time that nobody saw. */
static inline bool end_is_unseen(const struct record *record, const struct profile_process *process)
{
    const struct record_process *identity = record_first(record, RECORD_PROCESS, sizeof *identity);
    return process_is_unfinished(process) && !process_ended_by(process, END_RUNNING) &&
           !record->seen_ns && !(identity && identity->seen_ns);
}

/* The words of a command that `gpuprof run` has noted in a field, with zeroes after it. */
static inline struct list noted_command(struct pool *pool, const char *field, size_t bytes)
{
    while (bytes && !field[bytes - 1])
        bytes--;
    return split_strings(pool, field, bytes);
}

#endif
