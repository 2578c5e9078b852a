/*
 * The file behind this process's record, with GPUPROF_DIR. No descriptor is kept for it: the
 * program could close that, or be kept from using its number.
 */
#ifndef SHIM_CORE_RECORD_FILE_H
#define SHIM_CORE_RECORD_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "record/format.h"

/* Makes the file as a draft, and maps its start. NULL if none is wanted or, with a warning, had. */
void *record_file_create(size_t bytes);

/*
 * Gives the draft its name, once readers can make sense of it, and before other threads write to
 * it. A spooled record leaves a stub in GPUPROF_DIR.
 */
void record_file_show(const struct record_segment *first, struct record_header *header);

/* Maps more of the file. NULL without a file and, with a warning, from the first failure on. */
void *record_file_map(size_t offset_bytes, size_t bytes);

/*
 * At exit or exec: copies a spooled record to GPUPROF_DIR. Returns whether that folder now has
 * the whole record.
 */
bool record_file_finish(const struct record_segment *const *segments, size_t count);

void record_file_after_fork(void);

enum { DEFAULT_SPOOL_BYTES = 64 };

/* Names the spool that serves without GPUPROF_SPOOL. Returns whether it is there and is ours. */
bool record_file_find_default_spool(char path[DEFAULT_SPOOL_BYTES]);

#endif
