/* Records that a test puts together, entry by entry. */
#ifndef TESTS_CUDA_MADE_RECORD_H
#define TESTS_CUDA_MADE_RECORD_H

#include "report/profile/profile.h"

struct made_record {
    struct pool *pool;
    struct record_segment *segment;
    size_t used_bytes;
    uint32_t names;
};

/* That of a process which has used CUDA and exited. */
struct made_record made_record(struct pool *pool);

/* Appends a copy of `entry`. */
void made_add(struct made_record *made, unsigned type, const void *entry, size_t bytes);
#define MADE_ADD(made, type, tag, ...)                                                             \
    made_add(made, type, &(struct tag){__VA_ARGS__}, sizeof(struct tag))

uint32_t made_name(struct made_record *made, const char *text);
void made_merge(struct profile *profile, const struct made_record *made);

/* The profile as it is after being written as JSON and read. */
struct profile *through_json(const struct profile *profile);

#endif
