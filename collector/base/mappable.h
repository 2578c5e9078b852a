/*
 * Whether a file is safe to map and store into. A store must never stall the program or kill it
 * with SIGBUS, as it can on a network file system, or on a full disk unless its blocks are
 * reserved.
 */
#ifndef BASE_MAPPABLE_H
#define BASE_MAPPABLE_H

#include <stdbool.h>
#include <sys/types.h>

bool folder_is_on_network(const char *path);

/*
 * These return 0 or minus an error number, and leave errno alone. -EOPNOTSUPP means that no file in
 * that folder can be made safe.
 */

/* Checks the file system, and turns copy-on-write off. The file must still be empty. */
int mappable_prepare(int fd);

/* Gives the file `length` bytes of real blocks at `offset`. A size limit raises no signal. */
int mappable_reserve(int fd, off_t offset, off_t length);

#endif
