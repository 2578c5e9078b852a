/*
 * Reads a line of /proc/locks, or the rest of a "lock:" line of /proc/PID/fdinfo/N:
 * "1: -> FLOCK  ADVISORY  WRITE 359 08:01:131 0 EOF".
 */
#ifndef BASE_LOCK_LINE_H
#define BASE_LOCK_LINE_H

#include "record/sharing.h"

struct lock_line {
    struct record_claim claim;
    int32_t pid; /* -1 for an OFD lock; 0 if the locker cannot be named in this namespace */
    bool is_waiting;
};

/* False for a lease, and for anything else that is no lock. */
bool lock_line_parse(const char *at, struct lock_line *line);

/* The next lock in the text of an fdinfo file, from `*at` on. */
bool lock_line_next_in_fdinfo(const char **at, struct lock_line *line);

#endif
