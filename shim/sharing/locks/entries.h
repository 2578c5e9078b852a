/* Writes what inference finds into the record, from any thread, while the window is open. */
#ifndef SHIM_SHARING_LOCKS_ENTRIES_H
#define SHIM_SHARING_LOCKS_ENTRIES_H

#include "sharing/infer/infer.h"

/* Each of these opens the record. */
void tally_phase(enum sharing_phase phase, uint64_t count, uint64_t total_ns, bool inferred);
void tally_ops(int64_t change);
void tally_attempts(struct lock_file *lock, uint64_t count);
void tally_span(struct lock_file *lock, const struct record_span *span, int32_t tid);
void tally_ledger_hold(struct lock_file *lock, const struct ledger_hold *hold);
void tally_renamed_over(struct lock_file *lock);

/* Makes the entry in which `gpuprof run` notes the holders that it sees. */
void tally_expect_sightings(void);

uint64_t tally_total_ns(void);

void tally_after_fork(void);

#endif
