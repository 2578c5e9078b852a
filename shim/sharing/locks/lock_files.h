/* Every path that this process has locked, and whether it is a GPU lock. Lock-free. */
#ifndef SHIM_SHARING_LOCKS_LOCK_FILES_H
#define SHIM_SHARING_LOCKS_LOCK_FILES_H

#include "sharing/infer/event.h"

struct lock_file {
    _Atomic enum lock_class class;
    struct file_key key;
    struct record_lock *_Atomic entry;
    struct record_other_lock *_Atomic other_entry;
    /* A lock that is no GPU lock must not create the record, so its counts wait here for one. */
    _Atomic uint64_t unrecorded_attempts;
    _Atomic uint64_t unrecorded_ns;
    _Atomic uint64_t unrecorded_polled_ns;
    _Atomic uint64_t failed_ns; /* the end of the last attempt, if that failed; else 0 */
    const char *path;           /* NULL for the catch-all that is used when the table is full */
};

/*
 * Finds or adds the path; never NULL. A new one gets `class`. A known one changes its class only
 * from undecided to a GPU lock's.
 */
struct lock_file *lock_file_find(const char *path, enum lock_class class);

/* Classifies a lock by GPUPROF_LOCKS, GPUPROF_LEDGER and its path. `info` is the file's stat. */
struct stat;
enum lock_class lock_class_of(const char *path, const struct stat *info);

static inline bool lock_class_is_gpu(enum lock_class class)
{
    return class >= LOCK_CLASS_VARIABLE;
}

/* The lock's entry in the record; creates both if need be. NULL if there is no room. */
struct record_lock *lock_file_entry(struct lock_file *lock);

/* The name id of its path; 0 for NULL. Unlike lock_file_entry, this is only a look. */
uint32_t lock_file_path_id(struct lock_file *lock);

/* Counts attempts on a lock that is no GPU lock. Negative numbers take them back. */
void lock_file_count_other(struct lock_file *lock, int64_t attempts, int64_t total_ns);

/* Before such an attempt is counted: adds the time since the last one, if that failed. */
void lock_file_time_retry(struct lock_file *lock, const struct sharing_event *attempt);

void lock_files_record_opened(void);
void lock_files_after_fork(void);

#endif
