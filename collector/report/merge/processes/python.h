/* Where a process's Python threads are: by their stacks if it hung, and by their latest lines. */
#ifndef REPORT_MERGE_PROCESSES_PYTHON_H
#define REPORT_MERGE_PROCESSES_PYTHON_H

#include "record/thread.h"
#include "report/merge/sites/python.h"
#include "report/profile/processes.h"

/* All in the record's pool. */
struct python_threads {
    struct python_reader reader;
    struct index by_index; /* of struct record_python_thread */
};

struct python_threads python_threads_of(const struct record *record);

void add_thread_line(struct pool *pool, struct profile_thread *thread,
                     const struct python_threads *python, const struct record_thread *recorded);

void add_python_stacks(struct pool *pool, struct profile_process *process,
                       const struct record *record);

#endif
