#include "cuda/timing/tallies.h"

#include "core/recorder.h"

/* An odd number of cache lines, or the tallies' first lines would crowd into a few cache sets. */
_Static_assert(sizeof(struct record_cuda_tally) == 9 * RECORD_ENTRY_ALIGN, "a tally has 9 lines");

struct entry_row {
    uint64_t key;
    void *entry;
};

/* Relaxed: it guards nothing. */
static uint32_t last_tally_id;

struct record_cuda_tally *tally_get(struct shim_thread *thread, uint32_t subject,
                                    enum tally_kind kind, unsigned size_class)
{
    uint64_t key = (uint64_t)subject << 32 | size_class << 3 | kind << 1 | 1;
    struct entry_row *row = hash_table_add(&thread->cuda.tallies, key, sizeof *row);
    if (!row) {
        account_no_memory();
        return NULL;
    }
    if (row->entry)
        return row->entry;
    struct record_cuda_tally *tally = row->entry = recorder_alloc(sizeof *tally);
    if (tally) {
        tally->id = __atomic_add_fetch(&last_tally_id, 1, __ATOMIC_RELAXED);
        tally->subject = subject;
        tally->kind = (uint8_t)kind;
        tally->size_class = size_class;
        recorder_publish(tally, RECORD_CUDA_TALLY,
                         offsetof(struct record_cuda_tally, pending_bucket));
    }
    return tally;
}

void tally_carry(struct shim_thread *thread, const struct record_cuda_tally *tally, unsigned bucket)
{
    unsigned first = bucket - bucket % CUDA_CARRY_BUCKETS;
    struct entry_row *row =
        hash_table_add(&thread->cuda.carries, (uint64_t)tally->id << 32 | first, sizeof *row);
    if (!row)
        return;
    struct record_cuda_carry *carry = row->entry;
    if (!carry) {
        carry = row->entry = recorder_alloc(sizeof *carry);
        if (!carry)
            return;
        carry->tally = tally->id;
        carry->first_bucket = first;
        recorder_publish(carry, RECORD_CUDA_CARRY, offsetof(struct record_cuda_carry, wraps));
    }
    carry->wraps[bucket - first]++;
}

void tallies_after_fork(void)
{
    last_tally_id = 0;
}
