/*
 * Reads a line of /proc/locks, or the rest of a "lock:" line of /proc/PID/fdinfo/N:
 * "1: -> FLOCK  ADVISORY  WRITE 359 08:01:131 0 EOF". Safe in a signal handler.
 */
#ifndef BASE_LOCK_LINE_H
#define BASE_LOCK_LINE_H

#include <string.h>
#include <sys/sysmacros.h>

#include "record/sharing.h"

struct lock_line {
    struct record_claim claim;
    int32_t pid; /* -1 for an OFD lock; 0 if the locker cannot be named in this namespace */
    bool is_waiting;
};

/* Passes over the next word if it starts with `word`. */
static inline bool lock_line_word(const char **at, const char *word)
{
    *at += strspn(*at, " \t");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strcspn(*at, " \t\n");
    return true;
}

static inline bool lock_line_number(const char **at, unsigned base, uint64_t *number)
{
    *at += strspn(*at, " \t:");
    size_t digits = strspn(*at, base == 16 ? "0123456789abcdef" : "0123456789");
    *number = 0;
    for (size_t i = 0; i < digits; i++, (*at)++)
        *number = *number * base + (unsigned)(**at <= '9' ? **at - '0' : **at - 'a' + 10);
    return digits > 0;
}

/* False for a lease, and for anything else that is no lock. */
static inline bool lock_line_parse(const char *at, struct lock_line *line)
{
    *line = (struct lock_line){.pid = -1};
    lock_line_word(&at, "");
    line->is_waiting = lock_line_word(&at, "->");
    if (lock_line_word(&at, "POSIX"))
        line->claim.family = CLAIM_POSIX;
    else if (lock_line_word(&at, "OFDLCK"))
        line->claim.family = CLAIM_OFD;
    else if (!lock_line_word(&at, "FLOCK"))
        return false;
    lock_line_word(&at, "");
    line->claim.shared = lock_line_word(&at, "READ");
    if (!line->claim.shared && !lock_line_word(&at, "WRITE"))
        return false;

    uint64_t pid;
    uint64_t major;
    uint64_t minor;
    if (!lock_line_word(&at, "-") && lock_line_number(&at, 10, &pid))
        line->pid = (int32_t)pid;
    if (!lock_line_number(&at, 16, &major) || !lock_line_number(&at, 16, &minor) ||
        !lock_line_number(&at, 10, &line->claim.inode) ||
        !lock_line_number(&at, 10, &line->claim.first_byte))
        return false;
    line->claim.device = makedev((unsigned)major, (unsigned)minor);
    if (!lock_line_number(&at, 10, &line->claim.last_byte))
        line->claim.last_byte = CLAIM_NO_END;
    return true;
}

/* The next lock in the text of an fdinfo file, from `*at` on. */
static inline bool lock_line_next_in_fdinfo(const char **at, struct lock_line *line)
{
    while ((*at = strstr(*at, "\nlock:"))) {
        *at += strlen("\nlock:");
        if (lock_line_parse(*at, line))
            return true;
    }
    return false;
}

#endif
