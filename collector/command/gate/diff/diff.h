/* What changed between two sides, ranked. It passes no verdict. */
#ifndef COMMAND_GATE_DIFF_DIFF_H
#define COMMAND_GATE_DIFF_DIFF_H

#include "command/gate/quantity.h"
#include "command/gate/side.h"
#include "command/gate/verdict/render.h"

struct difference {
    double rank; /* must be first, as in struct arrival: by_rank reads both */
    const char *metric;
    const char *title; /* the metric for people */
    const char *kernel;
    enum unit unit;
    const char *unit_name;
    double old;
    double new;
    double change;
    double error;
    bool in_graphs[SIDES]; /* a kernel's device time that leaves out its runs in graphs */
};

struct arrival {
    double rank;
    const char *kind;
    const char *name;
    const char *label;
    const char *status;
    double launches;
    double time_ns;
    bool in_graphs;
};

struct diff {
    const char *format;
    int64_t version;
    int64_t old_runs;
    int64_t new_runs;
    struct list sites;    /* of struct site_change */
    struct list activity; /* of struct difference: busy and idle time */
    struct list times;    /* of struct difference, by the time gained or lost */
    struct list counts;   /* of struct difference: counts and sizes, by relative change */
    struct list arrivals; /* of struct arrival: kernels, graphs and regions that came or went */
    struct list notes;    /* of const char * */
};

/* Each side has at least one run. */
struct diff *diff_between(struct pool *pool, const struct side sides[SIDES]);

/* As text, JSON or Markdown. A table has at most `top` rows; JSON has all. */
void diff_write(struct text *out, const struct diff *diff, enum verdict_format format, size_t top,
                const struct text_style *style);

#endif
