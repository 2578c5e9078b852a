/*
 * Adds the results of inference to the record's entries (record/sharing.h). Any thread may call
 * these. They count nothing outside the profiling window (core/window.h).
 */
#ifndef SHIM_SHARING_LOCKS_ENTRIES_H
#define SHIM_SHARING_LOCKS_ENTRIES_H

#include "sharing/infer/infer.h"

/* Each of these creates the record if the process has none yet. */
void entries_add_phase(enum sharing_phase phase, uint64_t count, uint64_t total_ns, bool inferred);
void entries_add_ops(int64_t change);
void entries_add_attempts(struct lock_file *lock, uint64_t count);
/* A hold or an abandoned op. */
void entries_add_span(struct lock_file *lock, const struct record_span *span, int32_t tid);
void entries_add_wait(struct lock_file *lock, const struct record_span *span, int32_t tid,
                      bool is_new);
void entries_add_ledger_hold(struct lock_file *lock, const struct ledger_hold *hold);
void entries_add_renamed_over(struct lock_file *lock);

/* Makes the entry in which `gpuprof run` notes the holders that it sees. */
void entries_expect_sightings(void);

uint64_t entries_total_ns(void);

void entries_after_fork(void);

#endif
