/*
 * This process's record: makes it on the first event, and hands out its entries.
 * Nothing here takes a lock, calls malloc or changes errno.
 */
#ifndef SHIM_CORE_RECORDER_H
#define SHIM_CORE_RECORDER_H

#include <stdbool.h>
#include <stddef.h>

#include "record/format.h"

/*
 * Makes the record (and its file, with GPUPROF_DIR) if there is none. False when the shim is
 * disabled or out of memory, and when a vfork child would be the one to make it.
 */
bool recorder_open(void);

/* NULL while nothing has been recorded. */
struct record_header *recorder_header(void);

/*
 * A zeroed entry of at least `bytes`, which readers pass over until it is published. Opens the
 * record. NULL if there is no room, which is counted under `missed`. Other threads read its head at
 * any time, so fill it in by members and never assign it whole.
 */
void *recorder_alloc(size_t bytes);

/* `reset_from` is the offset of the first field that a reset zeroes, or 0 for none. */
void recorder_publish(void *entry, unsigned type, size_t reset_from);

/* Zeroes the counters of all entries. An update that another thread is making may survive it. */
void recorder_reset(void);

enum { RECORDER_MAX_SEGMENTS = 512 };

/* The record's segments, in the order in which they were made. */
const struct record_segment *const *recorder_segments(size_t *count);

/* Calls `visit` on each published entry of `type`, or of every type if that is 0. */
void recorder_visit(unsigned type, void (*visit)(void *entry, void *context), void *context);

/* False in a child that shares or copied this memory without fork(): it must record nothing. */
bool recorder_is_ours(void);

/* Notes the caller's pid as the record's owner, for recorder_is_ours. */
void recorder_start_up(void);

/* In a forked child: the first stops recording; the second resumes it with no record. */
void recorder_pause(void);
void recorder_after_fork(void);

#endif
