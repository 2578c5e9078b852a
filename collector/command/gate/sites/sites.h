/* The Python lines and native functions whose calls changed in number. */
#ifndef COMMAND_GATE_SITES_SITES_H
#define COMMAND_GATE_SITES_SITES_H

#include "command/gate/side.h"

/* How well the runs show that a site's calls rose. */
enum site_rise {
    RISE_NONE,
    RISE_IN_SOME_RUNS, /* `new` is then the most in a run */
    RISE_WITHIN_NOISE,
    RISE_CLEAR,
};

/* A test that calls a site more often than it did. The counts are those of a mean run. */
struct site_test {
    const char *name;
    int64_t calls;
    int64_t more;
};

struct site_change {
    const char *kind;
    const struct profile_python_line *python; /* the new one, if there is one */
    int64_t old; /* null where a rule names the site, or the baseline has no lines */
    int64_t new;
    const char *function; /* these two as in struct profile_call_site */
    const char *library;
    bool uncertain; /* it is only a candidate */
    bool estimated;

    enum site_rise rise;
    int64_t more_bytes;
    int64_t more_frees;
    struct list tests;  /* of struct site_test */
    uint16_t text_hash; /* of the line; 0 if unknown */
};

extern const struct shape site_change_shape;

/*
 * Of struct site_change, the largest change first; counts are medians. A line that only moved is no
 * change, but one that other tests now call is. If only the new side was made with lines, all of
 * its lines are listed, with `old` null.
 */
struct list sites_changed(struct pool *pool, const struct side pooled[SIDES]);

/* Those of sites_changed whose medians are known to differ. */
struct list sites_between(struct pool *pool, const struct profile *old, const struct profile *new);

static inline int64_t site_gain(const struct site_change *site)
{
    return site->new - (site->old == PROFILE_NULL ? 0 : site->old);
}

#endif
