#include "base/lock_line.h"

#include <string.h>
#include <sys/sysmacros.h>

/* Passes over the next word if it starts with `word`. */
static bool take_word(const char **at, const char *word)
{
    *at += strspn(*at, " \t");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strcspn(*at, " \t\n");
    return true;
}

static bool take_number(const char **at, unsigned base, uint64_t *number)
{
    *at += strspn(*at, " \t:");
    size_t digits = strspn(*at, base == 16 ? "0123456789abcdef" : "0123456789");
    *number = 0;
    for (size_t i = 0; i < digits; i++, (*at)++)
        *number = *number * base + (unsigned)(**at <= '9' ? **at - '0' : **at - 'a' + 10);
    return digits > 0;
}

bool lock_line_parse(const char *at, struct lock_line *line)
{
    *line = (struct lock_line){.pid = -1};
    take_word(&at, "");
    line->is_waiting = take_word(&at, "->");
    if (take_word(&at, "POSIX"))
        line->claim.family = CLAIM_POSIX;
    else if (take_word(&at, "OFDLCK"))
        line->claim.family = CLAIM_OFD;
    else if (!take_word(&at, "FLOCK"))
        return false;
    take_word(&at, "");
    line->claim.shared = take_word(&at, "READ");
    if (!line->claim.shared && !take_word(&at, "WRITE"))
        return false;

    uint64_t pid;
    uint64_t major;
    uint64_t minor;
    if (!take_word(&at, "-") && take_number(&at, 10, &pid))
        line->pid = (int32_t)pid;
    if (!take_number(&at, 16, &major) || !take_number(&at, 16, &minor) ||
        !take_number(&at, 10, &line->claim.inode) || !take_number(&at, 10, &line->claim.first_byte))
        return false;
    line->claim.device = makedev((unsigned)major, (unsigned)minor);
    if (!take_number(&at, 10, &line->claim.last_byte))
        line->claim.last_byte = CLAIM_NO_END;
    return true;
}

bool lock_line_next_in_fdinfo(const char **at, struct lock_line *line)
{
    while ((*at = strstr(*at, "\nlock:"))) {
        *at += strlen("\nlock:");
        if (lock_line_parse(*at, line))
            return true;
    }
    return false;
}
