/*
 * Tells from a path whether a file may be a GPU lock or a ledger, and matches the user's globs.
 * Pure, and safe in a signal handler, which fnmatch is not.
 */
#ifndef SHIM_SHARING_INFER_CLASSIFY_H
#define SHIM_SHARING_INFER_CLASSIFY_H

#include "sharing/infer/event.h"

uint32_t text_hash(const char *text);
struct file_key file_key_of(const char *base_name);

bool name_mentions_gpu(const char *base_name);
bool name_is_lock_file(const char *base_name);
bool name_suggests_locking(const char *base_name);
bool name_is_temporary(const char *base_name);

/* Whether it only says which device's lock it is, as "0", "dev1" and "slot-2.lock" do. */
bool name_is_plain(const char *base_name);

/* Whether one of the last two folders is named for GPUs, so that a lock in it is a GPU lock. */
bool path_is_in_gpu_folder(const char *path);

/* Code, logs, model weights and the like, which are never guessed to be a ledger or a raw lock. */
bool name_is_content(const char *base_name);

/* Whether it is in /proc or /sys, where the CUDA driver opens many files. */
bool path_is_kernels(const char *path);

/* Noise is a lock that is known to be unrelated to the GPU: a database's, a cache's. */
bool path_is_noise(const char *path);
bool range_is_sqlite(uint64_t first_byte, uint64_t last_byte);

/*
 * `globs` has colons between its globs, or is NULL. A glob that starts with a slash matches the
 * whole path, and any other its last components. `*` matches slashes too.
 */
bool globs_match(const char *globs, const char *path);

/* A cheap first test: whether a path that ends in `base_name` could match. */
bool globs_may_match(const char *globs, const char *base_name);

/* Sets `length` to that of the next glob and returns its start, or NULL after the last. */
const char *globs_next(const char **globs, unsigned *length);

#endif
