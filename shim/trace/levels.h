/* Writes the logs of record/levels.h. Nothing here waits, or takes a lock. */
#ifndef SHIM_TRACE_LEVELS_H
#define SHIM_TRACE_LEVELS_H

#include "record/levels.h"

/* One device's place in one log. All zeroes is a start. */
struct level_cursor {
    bool busy;       /* a thread is writing */
    uint32_t count;  /* of its entries so far */
    uint64_t number; /* of its latest entry, in the ring */
    uint64_t first_ns;
    uint64_t steady_ns; /* since when the bytes have not changed */
    uint64_t bytes;
};

/* After a change of `live_bytes`, which other threads may change meanwhile. */
void levels_note_own(struct level_cursor *cursor, uint32_t uuid, const uint64_t *live_bytes);

void levels_note_used(struct level_cursor *cursor, uint32_t uuid, uint64_t bytes, uint64_t now_ns);

/* The process may be short of memory: makes the entry in which `gpuprof run` notes who has it. */
void levels_expect_sightings(void);

void levels_after_fork(void);

#endif
