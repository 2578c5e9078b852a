/* The figures that are set aside, because something other than the program's code decides them. */
#ifndef COMMAND_GATE_BASELINE_COUNTS_ASIDE_H
#define COMMAND_GATE_BASELINE_COUNTS_ASIDE_H

#include "command/gate/baseline/changes.h"
#include "command/gate/verdict/verdict.h"

enum excuse {
    EXCUSE_NONE,
    EXCUSE_PREFETCH,
    EXCUSE_WINDOW_EDGE,
    EXCUSE_OVERLAP,
    EXCUSE_OTHER_THREADS,
    EXCUSE_MOVED,
    EXCUSE_CACHED,
    EXCUSE_OTHERS_TENSORS,
    EXCUSE_OTHER_TESTS,
    EXCUSE_FIRST_USE_TIME,
    EXCUSE_COUNT,
};

/* The caller sets the pool, and the rest starts as zeroes. */
struct aside {
    struct pool *pool;
    struct index excuses;             /* by the change's address */
    struct list listed[EXCUSE_COUNT]; /* of struct change */
};

/* The figure is not judged. It is listed, unless it is a count that did not rise. */
void aside_put(struct aside *aside, const struct change *change, enum excuse excuse);

/* Only lists it: a part of it is still judged. Call this before that part replaces its values. */
void aside_list(struct aside *aside, const struct change *change, enum excuse excuse);

enum excuse aside_excuse(const struct aside *aside, const struct change *change);

/* Adds a finding for each excuse under which a figure is listed. */
void aside_report(const struct aside *aside, struct verdict *verdict);

/* The least and the most of a figure on each side; 0 where no run has it. */
struct spread {
    double least[SIDES];
    double most[SIDES];
};

struct spread spread_of_runs(const struct sample runs[SIDES]);

/* Replaces a figure's values, so that it is judged as a steady count. */
void change_settle(struct change *change, double old, double new);

/* Whether some new run is above some old one. */
static inline bool spread_may_rise(struct spread spread)
{
    return spread.most[NEW] > spread.least[OLD];
}

static inline bool spread_is_flat(struct spread spread)
{
    return !spread_may_rise(spread) && spread.most[OLD] <= spread.least[NEW];
}

/* First-use work only adds, so a figure's least value is the nearest to what is its own. */
static inline double spread_rise(struct spread spread)
{
    return spread.least[NEW] - spread.least[OLD];
}

#endif
