/* Every path that this process has locked, and whether it is a GPU lock. Lock-free. */
#ifndef SHIM_SHARING_LOCKS_LOCK_FILES_H
#define SHIM_SHARING_LOCKS_LOCK_FILES_H

#include "sharing/infer/event.h"

struct lock_file {
    _Atomic enum lock_class class;
    struct file_key key;
    struct record_lock *_Atomic entry;
    struct record_other_lock *_Atomic other_entry;
    /* Other locks make no record, so their counts wait here until something else does. */
    _Atomic uint64_t unrecorded_attempts;
    _Atomic uint64_t unrecorded_ns;
    const char *path; /* NULL for the one that stands for all that found no room */
};

/* Never NULL. A file that is new gets `class`; a known one only ever rises to a GPU lock. */
struct lock_file *lock_file_find(const char *path, enum lock_class class);

/* What the variables and the name say. `info` is the file's own. */
struct stat;
enum lock_class lock_class_of(const char *path, const struct stat *info);

static inline bool lock_class_is_gpu(enum lock_class class)
{
    return class >= LOCK_CLASS_VARIABLE;
}

/* The lock's entry in the record, which this opens. NULL if there is no room. */
struct record_lock *lock_file_entry(struct lock_file *lock);

/* Counts attempts on a lock that is no GPU lock. Negative numbers take them back. */
void lock_file_count_other(struct lock_file *lock, int64_t attempts, int64_t total_ns);

void lock_files_record_opened(void);
void lock_files_after_fork(void);

#endif
