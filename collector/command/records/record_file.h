/* Record files: finding them, learning whose they are, and reading them. */
#ifndef COMMAND_RECORDS_RECORD_FILE_H
#define COMMAND_RECORDS_RECORD_FILE_H

#include "command/os/folders.h"
#include "record/process.h"
#include "report/merge/record.h"

#define RECORD_FILE_MAX_BYTES (UINT64_C(8) << 30)

/* In a job's temporary folder, this file takes the place of finished workers' records. */
#define FOLDED_FILE "folded" RECORD_SUFFIX

struct record_file {
    const char *path;
    const char *fault; /* why it cannot be read, "is truncated"; or NULL */
    bool is_identified;
    /* No concern of this user's: it has gone, or is another's and no record that can be read. */
    bool is_foreign;
    struct record_header header;
    struct record_process identity; /* its texts end with NULs */
    size_t identity_offset;
    struct profile *folded; /* what a FOLDED_FILE holds; NULL for a record */
};

/* Room for one record at a time. All zeroes is empty. */
struct record_buffer {
    char *bytes;
    size_t capacity;
};

/* Whether the file is a stub: it only identifies a process whose record is in a spool folder. */
static inline bool is_stub(const struct record_file *file)
{
    return file->header.flags & RECORD_STUB;
}

static inline bool is_remark(const struct record_file *file)
{
    return file->header.flags & RECORD_REMARK;
}

bool is_record_name(const char *name);

/* Whether the file starts as a record does. */
bool has_record_magic(const char *path);

/* Appends the paths of the folder's record files, in the order of their names. False sets errno. */
bool list_record_paths(struct pool *pool, const char *folder, struct list *paths);

/* Reads no more of the file than it takes to identify its process. */
struct record_file *record_file_peek(struct pool *pool, const char *path);

/* Sets the file's header and identity from its first bytes. False if they are not among them. */
bool record_file_identify(struct record_file *file, const void *start, size_t length);

/* Reads a whole record, as it is at one instant, into `buffer`. Returns NULL or the fault. */
const char *record_file_load(int fd, uint64_t most_bytes, struct record_buffer *buffer,
                             struct pool *pool, size_t *length);

/* Returns NULL or the fault. The record is a copy, in `buffer` and `pool`. */
const char *record_file_read(const char *path, struct record_buffer *buffer, struct pool *pool,
                             struct record *record);

void record_buffer_free(struct record_buffer *buffer);

#endif
