/* A file that another process writes and may lengthen, mapped for reading and writing. */
#ifndef COMMAND_RECORDS_MAPPING_H
#define COMMAND_RECORDS_MAPPING_H

#include <stdbool.h>
#include <stddef.h>

/* All zeroes is no mapping. */
struct mapping {
    void *bytes;
    size_t length;
};

/*
 * A descriptor for mapping_update, or -1. It follows no symbolic link and never blocks. In a shared
 * folder it refuses another user's file, which could be cut short under the mapping.
 */
int mapping_open(const char *path);

/*
 * Maps the file as long as it now is, which may move the mapping. False, with the old mapping kept,
 * unless it is a regular file of at least `least_bytes`.
 */
bool mapping_update(struct mapping *mapping, int fd, size_t least_bytes);

/* May be repeated. */
void mapping_end(struct mapping *mapping);

#endif
