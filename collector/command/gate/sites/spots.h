/* A spot is a Python line, or else a native function, with its calls in all runs of one side. */
#ifndef COMMAND_GATE_SITES_SPOTS_H
#define COMMAND_GATE_SITES_SPOTS_H

#include "command/gate/side.h"
#include "command/gate/sites/source.h"
#include "report/labels/name_sums.h"

/* One kind of call. A run without the spot counts as 0. */
struct spot_calls {
    const struct profile_call_site *site; /* one run's row */
    struct list runs;                     /* of struct run_calls, for those that have any */
    struct name_sums tests;               /* the calls of each, summed over the runs */
    int64_t usual;                        /* the median */
    int64_t least;
    int64_t most;
    int64_t bytes; /* medians too */
    int64_t frees;
    bool is_estimate;
    double variance; /* of `usual`, from sampling */
};

/* New spots of which one is an old one, where the evidence does not say which. */
struct spot_doubt {
    size_t unpaired;
};

struct spot {
    const struct profile_python_line *python;
    const char *file;     /* or library */
    const char *function; /* "" in a stripped file */
    int64_t position;     /* a line, or an offset in a stripped file; else 0 */
    struct fingerprint print;
    /* Of struct spot_calls. A line with none, such as a gap's, only helps to align the others. */
    struct list calls;
    const struct spot *above; /* the one before it in its file, if any */
    size_t runs;              /* that know it */
    size_t latest_run;

    /* Set by spots_match. */
    uint64_t file_id; /* the same for a file and its counterpart on the other side */
    bool is_orphan;   /* the other side has no such function in that file */
    struct spot *partner;
    struct spot_doubt *doubt;
    bool has_rival_partner; /* with other counts */
};

/* Of struct spot, in the order of files and positions. */
struct list spots_of(struct pool *pool, const struct side *side);

/* All zeroes if the spot, which may be NULL, has no such calls. */
const struct spot_calls *spot_calls_of(const struct spot *spot, const char *kind);

/* Whether the two have the same kinds of call, as often as far as their runs can tell. */
bool spots_call_alike(const struct spot *a, const struct spot *b);

#endif
