/* The Python lines whose calls changed in number. */
#ifndef COMMAND_GATE_SITES_SITES_H
#define COMMAND_GATE_SITES_SITES_H

#include "report/profile/profile.h"

struct site_change {
    const char *kind;
    const struct profile_python_line *python; /* the new one, if there is one */
    int64_t old; /* null where a rule, which has no baseline, names the site */
    int64_t new;
    const char *function; /* these two as in struct profile_call_site */
    const char *library;
};

extern const struct shape site_change_shape;

/*
 * Of struct site_change, the largest change first. An edit moves lines, so a line is compared only
 * with those of its own function, and one that has the same count at another number has only moved.
 * Empty unless both profiles were made with lines.
 */
struct list sites_between(struct pool *pool, const struct profile *old, const struct profile *new);

#endif
