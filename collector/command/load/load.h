/* Reads a saved profile. Nothing in the file is trusted. */
#ifndef COMMAND_LOAD_LOAD_H
#define COMMAND_LOAD_LOAD_H

#include "report/profile/profile.h"

enum {
    LOAD_MAX_BYTES = 512 * 1024 * 1024,
    LOAD_MAX_DEPTH = 32,
};

/* What stands for a count, size or time whose key the file lacks, though it may not be null. */
enum load_absent {
    ABSENT_IS_ZERO, /* the profile keeps to its shapes, as the views expect */
    ABSENT_IS_NULL, /* for the gate, which must not take a missing number for 0 */
};

/* These return NULL and a whole sentence in `error`, which names the file. "-" is standard input.
 */
struct profile *load_profile(struct pool *pool, const char *path, const char **error);
struct profile *load_profile_as(struct pool *pool, const char *path, enum load_absent absent,
                                const char **error);

/* The same for a file's content. Here `error` lacks its subject: "is not a gpuprof profile". */
struct profile *load_profile_bytes(struct pool *pool, const void *bytes, size_t length,
                                   enum load_absent absent, const char **error);

#endif
