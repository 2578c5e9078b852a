/*
 * Reads memory that may be unmapped at any moment, in this process or another, with no risk of a
 * fault. Another process's needs the permission that ptrace does, and is not stopped.
 */
#ifndef BASE_PEEK_H
#define BASE_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct peek {
    int pid;
    int fd; /* negative where /proc does not give the memory */
};

/* Pid 0 is the caller's process. */
struct peek peek_open(int pid);
void peek_close(const struct peek *peek);

/* False unless all of it could be read. */
bool peek_read(const struct peek *peek, uint64_t address, void *to, size_t bytes);

#endif
