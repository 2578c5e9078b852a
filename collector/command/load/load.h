/* Reads a saved profile. Nothing in the file is trusted. */
#ifndef COMMAND_LOAD_LOAD_H
#define COMMAND_LOAD_LOAD_H

#include "report/profile/profile.h"

enum {
    LOAD_MAX_BYTES = 512 * 1024 * 1024,
    LOAD_MAX_DEPTH = 32,
};

/* The value to use if the file lacks the key of a count, size or time that is not nullable. */
enum load_absent {
    ABSENT_IS_ZERO, /* for the views, which expect no null in such a field */
    ABSENT_IS_NULL, /* for the gate, which must not take a missing number for 0 */
};

/* On failure these return NULL, and a sentence in `error` that names the file. "-" is stdin. */
struct profile *load_profile(struct pool *pool, const char *path, const char **error);
struct profile *load_profile_as(struct pool *pool, const char *path, enum load_absent absent,
                                const char **error);

/*
 * As load_profile_as, from memory, but names and labels stay as they were saved. `error` names no
 * file: "is not a gpuprof profile".
 */
struct profile *load_profile_bytes(struct pool *pool, const void *bytes, size_t length,
                                   enum load_absent absent, const char **error);

#endif
