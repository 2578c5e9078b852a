/*
 * The descriptors that are tracked: locks, files that may be locked where no hook sees it, and
 * files opened under a lock. Duplicates share one open_file. Lock-free; any thread may use any
 * descriptor, so every field is atomic, and an open_file's memory is never given back.
 */
#ifndef SHIM_SHARING_LOCKS_OPEN_FILES_H
#define SHIM_SHARING_LOCKS_OPEN_FILES_H

#include <stdatomic.h>

#include "sharing/infer/event.h"

enum open_file_flag {
    FILE_MAY_BE_LOCKED = 1 << 0, /* its name is a GPU lock's */
    FILE_CHECK_AT_CLOSE = 1 << 1,
    FILE_LOCKED_BY_LIBC = 1 << 2,
    FILE_LOCKED_UNSEEN = 1 << 3,
    FILE_NAMED_LOCK = 1 << 4,
    FILE_NAMED_LEDGER = 1 << 5,
    FILE_TOO_BIG = 1 << 6,
    FILE_WRITTEN = 1 << 7,
    FILE_IS_NOISE = 1 << 8,
    FILE_INHERITED = 1 << 9, /* another process opened it, and may have locked it */
    FILE_TEMPORARY = 1 << 10,
};

/* A thread's CPU time and voluntary context switches. Two samples tell if it blocked between. */
struct thread_usage {
    uint64_t cpu_ns;
    uint64_t switches;
};

struct open_file {
    atomic_int references; /* 0 while it is free */
    atomic_int fd;         /* one of its descriptors */
    atomic_uint flags;
    atomic_uint holds;
    _Atomic uint32_t name;
    _Atomic uint32_t stem;
    _Atomic uint64_t device;
    _Atomic uint64_t inode;
    struct lock_file *_Atomic lock;  /* NULL until it is first locked */
    _Atomic uint64_t first_child_ns; /* when a child first could inherit it; or 0 */
    atomic_int child_fd;             /* what `fd` was when the latest child began */

    /* For detecting a lock that is taken by a raw system call: see scripts/unseen.h. */
    atomic_int checks_left;
    struct actor *_Atomic watcher;
    _Atomic uint64_t unlocked_ns; /* when the watcher last knew it unlocked; 0 if too long ago */
    _Atomic uint64_t unlocked_cpu_ns;
    _Atomic uint64_t unlocked_switches;

    int16_t number;
};

enum { MAX_OPEN_FILES = 1024, MAX_TRACKED_FD = 1 << 20 };

/* Mapped when the first descriptor is tracked, so that other processes never touch it. */
struct file_table {
    struct open_file *_Atomic files[MAX_OPEN_FILES + 1]; /* numbered from 1, and made in order */
    _Atomic int16_t marks[MAX_TRACKED_FD];
};

extern struct file_table *_Atomic file_table __attribute__((visibility("hidden")));
/* No descriptor from this one on has ever been tracked. */
extern atomic_uint fd_limit __attribute__((visibility("hidden")));

/*
 * The number of the descriptor's open_file: 0 if it is untracked, and negated if its reads and
 * writes are of no interest. Acquire: the table is there before the limit rises. The program itself
 * orders a descriptor's opening before its use.
 */
static inline int fd_mark(int fd)
{
    if (__builtin_expect((unsigned)fd >= atomic_load_explicit(&fd_limit, memory_order_acquire), 1))
        return 0;
    return atomic_load_explicit(&atomic_load_explicit(&file_table, memory_order_relaxed)->marks[fd],
                                memory_order_relaxed);
}

/* NULL if the descriptor is of no interest. */
struct open_file *open_file_at(int fd);

/* For a walk over all that are open: the first after `file`, which may be NULL. */
struct open_file *open_file_next(const struct open_file *file);

/*
 * `fd` must be untracked. NULL if there is no room. With `is_minor` only half of the table is used,
 * which keeps the rest for GPU locks.
 */
struct stat;
struct open_file *open_file_add(int fd, const struct stat *info, struct file_key key,
                                bool is_minor);
void open_file_alias(struct open_file *file, int fd);
void open_file_mark_noise(struct open_file *file, int fd);

/* Untracks `fd`, and passes its reference to the caller, who ends with open_file_drop. */
struct open_file *open_file_detach(int fd);
void open_file_drop(struct open_file *file, int detached_fd);

/* One of its descriptors that will stay open through an exec, or -1. */
int open_file_kept_fd(const struct open_file *file);

static inline struct file_key open_file_key(const struct open_file *file)
{
    return (struct file_key){file->name, file->stem};
}

/* A forked child keeps only what may be a GPU lock, as FILE_INHERITED and with no holds. */
void open_files_after_fork(void);

#endif
