/*
 * The file behind this process's record, with GPUPROF_DIR. No descriptor is kept for it: the
 * program could close that, or be kept from using its number.
 */
#ifndef SHIM_CORE_RECORD_FILE_H
#define SHIM_CORE_RECORD_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "record/format.h"

/*
 * Creates the file under its draft name (see record/folder.h) and maps its start. NULL without
 * GPUPROF_DIR, for a process that has only looked (looks.h), or after warning of a failure.
 */
void *record_file_create(size_t bytes);

/* Whether the record has a file, or may yet be given one. */
bool record_file_exists(void);

/* The path of the file that is mapped; NULL if there is none. */
const char *record_file_path(void);

/*
 * Renames the draft. Call it once readers can parse the record, and before other threads write to
 * it. A record in the spool leaves a placeholder (RECORD_STUB) in GPUPROF_DIR.
 */
void record_file_show(const struct record_segment *first, struct record_header *header);

/* Moves a record from memory into a new file. No other thread may write to it meanwhile. */
void record_file_give(const struct record_segment *const *segments, size_t count);

/* Removes the file. The record goes on in memory, and can be given another. */
void record_file_take_away(void);

/*
 * Maps more of the record. NULL if it is to have no file, once that has been removed, and from the
 * first failure on, which warns.
 */
void *record_file_map(size_t offset_bytes, size_t bytes);

/*
 * At exit or exec: writes the record to GPUPROF_DIR if it is in the spool, or if its file has been
 * removed or replaced. Returns whether that folder now has all that it is to have. The file in the
 * spool is removed, unless the process `may_go_on`.
 */
bool record_file_finish(const struct record_segment *const *segments, size_t count, bool may_go_on);

/* After an exec that failed: turns what record_file_finish wrote into a stub. */
void record_file_resume(void);

void record_file_after_fork(void);

#endif
